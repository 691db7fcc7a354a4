"""Whether a package's name is one slip away from a well-known server's, under another publisher."""

import re
from collections.abc import Iterable

from scoring.evidence.package import Release
from scoring.evidence.publisher import LookAlike
from scoring.evidence.record import Evidence, Observer, Reason

# Below this length, one letter tells honest names apart: git and gis, s3 and r2.
_SHORTEST_WORD = 4
_CONFUSED = (("rn", "m"), ("vv", "w"), ("0", "o"), ("1", "l"))


def check_look_alike(
    observer: Observer, release: Release, well_known: Iterable[Release]
) -> Evidence[LookAlike]:
    """Only `ecosystem`, `name` and `publishers` of the well-known releases are read."""
    known = [other for other in well_known if other.ecosystem == release.ecosystem]
    if not known:
        return observer.could_not_check(
            LookAlike, Reason("no_well_known_names", "We know no servers in this registry to compare with.")
        )
    verdicts = [(other, _same_publisher(release, other)) for other in near_names(release, known)]
    for other, same in verdicts:
        if same is False:
            return observer.present(LookAlike(other.name))
    for other, same in verdicts:
        if same is None:
            message = f"The name is close to {other.name}, but the registry did not say who publishes both."
            return observer.could_not_check(LookAlike, Reason("publishers_unknown", message))
    reason = Reason("no_look_alike", "The name is not one slip from another publisher's well-known server.")
    return observer.absent(LookAlike, reason)


def near_names(release: Release, well_known: Iterable[Release]) -> list[Release]:
    """The well-known releases one slip away. Of two with one name, the later counts."""
    name = _normal(release)
    known = {_normal(other): other for other in well_known if other.ecosystem == release.ecosystem}
    return [] if name in known else [known[other] for other in sorted(known) if _one_slip(name, other)]


def _normal(release: Release) -> str:
    name = release.name.lower()
    return re.sub(r"[-_.]+", "-", name) if release.ecosystem == "pypi" else name


def _same_publisher(one: Release, other: Release) -> bool | None:
    scopes = {
        item.name.partition("/")[0].lower() if item.name.startswith("@") else "" for item in (one, other)
    }
    if len(scopes) == 1 and scopes != {""}:
        return True
    if one.publishers and other.publishers:
        return bool({name.lower() for name in one.publishers} & {name.lower() for name in other.publishers})
    return False if len(scopes) == 2 else None


def _one_slip(name: str, known: str) -> bool:
    if _as_read(name) == _as_read(known):
        return True
    at = next((index for index, letter in enumerate(name) if letter != known[index : index + 1]), len(name))
    typed, meant = name[at:], known[at:]
    if typed[:2] == meant[1::-1] and typed[2:] == meant[2:]:
        return True
    word = re.split(r"[^a-z0-9]", known[:at])[-1] + re.split(r"[^a-z0-9]", meant)[0]
    doubled = typed[1:] == meant and typed[:1] == name[at - 1 : at]
    one_edit = typed[1:] in (meant, meant[1:]) or typed == meant[1:]
    return doubled or (one_edit and len(word) >= _SHORTEST_WORD)


def _as_read(name: str) -> str:
    """Without what the eye skips: punctuation, and characters that pass for others."""
    for seen, read in _CONFUSED:
        name = name.replace(seen, read)
    return re.sub(r"[^a-z0-9]", "", name)
