"""Build provenance: whether a release advertises it, and whether its Sigstore signature holds."""

from scanner.provenance.check import check_provenance
from scanner.provenance.trust_root import refresh_trust_root

__all__ = ["check_provenance", "refresh_trust_root"]
