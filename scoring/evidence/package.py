"""A release as its registry describes it, the tree that it installs, and its run in the sandbox."""

from datetime import datetime
from enum import StrEnum

from scoring.evidence.record import Details, Frozen

# The key of the Release that a hosted service holds: that of its own public package.
PUBLIC_PACKAGE = "public package"


class ReleaseStatus(StrEnum):
    ACTIVE = "active"
    DEPRECATED = "deprecated"
    YANKED = "yanked"
    QUARANTINED = "quarantined"
    UNPUBLISHED = "unpublished"


class Release(Details, frozen=True, tag="package.release"):
    """Absent when the registry confirms a 404 or an unpublish. None in a field means "not known"."""

    ecosystem: str
    name: str
    version: str
    digest: str = ""  # "<algorithm>:<hex>"
    artifact_url: str = ""
    published_at: datetime | None = None
    status: ReleaseStatus = ReleaseStatus.ACTIVE
    status_message: str = ""
    description: str = ""
    licence: str = ""
    osi_approved: bool | None = None
    repository: str = ""
    homepage: str = ""
    publishers: tuple[str, ...] = ()
    registry_name: str = ""  # the MCP Registry name that the package itself states
    install_scripts: tuple[str, ...] | None = None  # an install-time build counts as one
    provenance_advertised: bool | None = None
    provenance_url: str = ""
    from_mirror: bool = False  # what a mirror leaves out proves nothing
    previous_version: str = ""
    first_release: bool = False
    newest_published_at: datetime | None = None
    superseded: bool = False  # an install that names no version gets a later release
    runtime_required: str = ""  # npm's `engines.node`, or Python's `Requires-Python`


class Dependency(Frozen, frozen=True):
    name: str
    version: str
    path: tuple[str, ...] = ()  # the shortest chain of names from the release to here, both ends left out
    install_script: bool = False
    withdrawn: bool | None = None  # deprecated or yanked
    bundled: bool = False  # shipped inside another package, so its name need not be the registry's


class Tree(Details, frozen=True, tag="package.tree"):
    """The production dependencies of a fresh install, without the release itself."""

    dependencies: tuple[Dependency, ...] = ()


class Recipe(Frozen, frozen=True):
    """How to start a package. Values are placeholders, never credentials."""

    arguments: tuple[str, ...] = ()
    environment: dict[str, str] = {}
    executable: str = ""


class Capture(Details, frozen=True, tag="package.capture"):
    """One run in the sandbox. When it could not list tools, the record's reason says what to change."""

    recipe: Recipe = Recipe()
    command: tuple[str, ...] = ()
    lock_sha256: str = ""
    runtime: str = ""
    stderr_tail: str = ""
    resolved_as_of: datetime | None = None  # set when it ran with the dependencies of an earlier date
