"""The checks that an edition names, whichever method it belongs to."""

from typing import NamedTuple

from scoring.editions import Edition


class NamedCheck(NamedTuple):
    id: str
    title: str
    findings: tuple[str, ...]  # the ids that it can report
    guide: str = ""  # the one that says how to meet it, if there is just one


def checks_of(edition: Edition) -> list[NamedCheck]:
    data = edition.data
    grouped = (
        check
        for category in data.get("categories", ())
        for check in (*category.get("checks", ()), *category.get("signals", ()))
    )
    named = [
        NamedCheck(
            check["id"],
            check["title"],
            tuple(check[key] for key in ("guide", "failure") if key in check),
            check.get("guide", ""),
        )
        for check in (*grouped, *data.get("gates", ()))
    ]
    findings = data.get("findings", {})
    for check in data.get("checks", ()):
        reported = tuple(name for name, rule in findings.items() if rule["check"] == check["id"])
        named.append(NamedCheck(check["id"], check["title"], reported))
    return named
