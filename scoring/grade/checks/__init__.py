"""The six checks. Each turns evidence into findings; none knows about points."""

from scoring.grade.checks.credential_hygiene import credential_hygiene
from scoring.grade.checks.injection_surface import injection_surface
from scoring.grade.checks.permission_scope import permission_scope
from scoring.grade.checks.supply_chain import supply_chain
from scoring.grade.checks.transport_config import transport_config
from scoring.grade.checks.version_behavior import version_behavior

CHECKS = {
    "injection_surface": injection_surface,
    "supply_chain": supply_chain,
    "credential_hygiene": credential_hygiene,
    "permission_scope": permission_scope,
    "version_behavior": version_behavior,
    "transport_config": transport_config,
}
