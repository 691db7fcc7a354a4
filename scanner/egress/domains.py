"""Who a host name belongs to, by the Public Suffix List."""

from functools import cache
from typing import Any

from scanner.egress.addresses import literal_address


def registrable_domain(host: str) -> str:
    """`a.example.co.uk` gives `example.co.uk`, and `a.b.github.io` gives `b.github.io`.

    An address, a single label or a public suffix has no registrable part, and stands for itself.
    """
    host = host.lower().rstrip(".")
    if literal_address(host.strip("[]")):
        return host
    return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> Any:
    # Reading the list takes a tenth of a second, which package scans need not pay.
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
