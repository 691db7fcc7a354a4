"""The methodology page's tables, drawn from the rules that the engine runs."""

from scoring.editions import Edition, Table, collection_limits
from scoring.trust.liveness import kept_after
from scoring.trust.rules import Policy, rules_of
from scoring.trust.sheet import ceiling_of


def tables(edition: Edition) -> dict[str, Table]:
    rules = rules_of(edition)
    policy = rules.policy
    kinds = {rule: " and ".join(f"{kind}s" for kind in rule.kinds) for rule in rules.categories}
    signals = (
        (f"{rule.title} ({kinds[rule]})", signal.title, str(signal.weight), signal.value)
        for rule in rules.categories
        for signal in rule.signals
    )
    levels = (
        *(("Protocol revision", f"from {name}", value) for name, value in policy.revisions.items()),
        *(("Transport", name, value) for name, value in policy.transports.items()),
        *(("Worst advisory", name, value) for name, value in policy.severities.items()),
        ("Build provenance", "advertised only", policy.provenance_advertised),
    )
    return {
        "categories": Table(
            ("Category", "Applies to", "Weight"),
            tuple((rule.title, kinds[rule], str(rule.weight)) for rule in rules.categories),
        ),
        "signals": Table(("Category", "Signal", "Weight", "Value"), tuple(signals)),
        "levels": Table(
            ("Signal", "Level", "Value"), tuple((name, at, f"{value:g}") for name, at, value in levels)
        ),
        "bands": Table(
            ("Band", "Colour", "From"),
            tuple((band.name, band.colour, str(band.lowest)) for band in policy.bands),
        ),
        "ceilings": Table(
            ("Ecosystem", "Malware and advisory source", "Ceiling"),
            tuple(
                (each.title, "yes" if each.advisories else "none", str(ceiling_of(rules, each.id)))
                for each in rules.ecosystems
            ),
        ),
        "liveness": _liveness(policy),
        "worked_cases": Table(
            ("Case", "Score", "Once verified, up to"),
            tuple((case.description, str(case.score), str(case.reachable)) for case in rules.worked_cases),
        ),
        "collection_limits": collection_limits(edition),
    }


def _liveness(policy: Policy) -> Table:
    rows = []
    for days in range(1, policy.dead_days + 1):
        state = "grace" if days <= policy.grace_days else "dead" if days == policy.dead_days else "decaying"
        rows.append((str(days), state, f"{float(kept_after(days, policy)):.0%}"))
    return Table(("Days unreachable in a row", "State", "Part of the last good score"), tuple(rows))
