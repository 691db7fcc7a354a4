"""Who stands behind a component, and what they say about it."""

from typing import Literal

from scoring.evidence.record import Details, Frozen


class Attribution(Details, frozen=True, tag="publisher.attribution"):
    """Keyed by `basis`. Absent under "namespace" when registry names list it and none can speak for it."""

    publisher: str
    basis: Literal["namespace", "claim", "page", "catalogue"]
    domain: str = ""  # the publisher's domain, when the endpoint is on it


class Passage(Frozen, frozen=True):
    """A first-party statement that matched a phrase rule. `claim` is a Posture check id, or "catch_all"."""

    claim: str
    rule: str
    text: str
    seconds: int | None = None  # the parsed lifetime, for an approval's expiry


class Documentation(Details, frozen=True, tag="documentation"):
    """One page that was read, keyed by its URL or by "readme". No passages means that nothing matched."""

    rules_version: int
    passages: tuple[Passage, ...] = ()


class ListedInput(Frozen, frozen=True):
    name: str
    place: Literal["environment", "argument", "header", "url"]
    secret: bool = False
    required: bool = False


class Listing(Details, frozen=True, tag="registry.listing"):
    """The MCP Registry manifest of a component, from an entry that can speak for it."""

    name: str
    description: str = ""
    repository: str = ""
    inputs: tuple[ListedInput, ...] = ()


class LookAlike(Details, frozen=True, tag="package.look_alike"):
    """Present when the name is one slip from a well-known server's under another publisher."""

    resembles: str
