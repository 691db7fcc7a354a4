"""Which addresses are on the public internet. `is_global` alone passes multicast, NAT64 and 6to4."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

_SPECIAL = [
    (ip_network(network), kind)
    for kind, networks in {
        "unspecified": ["0.0.0.0/8", "::/128"],
        "loopback": ["127.0.0.0/8", "::1/128"],
        "private": ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10"],
        "carrier-grade NAT": ["100.64.0.0/10"],
        "link-local": ["169.254.0.0/16", "fe80::/10"],
        "cloud-internal": ["168.63.129.16/32"],
        "multicast": ["224.0.0.0/4", "ff00::/8"],
        "documentation": ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20"],
        "IPv4-mapped": ["::ffff:0:0/96"],
        "NAT64": ["64:ff9b::/96", "64:ff9b:1::/48"],
        "6to4": ["2002::/16", "192.88.99.0/24"],
        "Teredo": ["2001::/32"],
        "reserved": ["192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/23"],
    }.items()
    for network in networks
]
_GLOBAL_UNICAST = ip_network("2000::/3")


def literal_address(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def why_not_public(address: Address) -> str | None:
    """The kind of special address that this is, or None for a public one."""
    for network, kind in _SPECIAL:
        if address in network:
            return kind
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return "reserved"
    return None
