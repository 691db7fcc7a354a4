"""The production dependencies that installing a release brings in, found without running any of them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from scanner.egress import Egress
from scanner.packages import npm_install, processes, pypi_install
from scanner.packages.identity import PackageRef
from scanner.packages.installer import InstallLimits, Workshop
from scanner.packages.metadata import COLLECTOR_VERSION, CouldNotCheck
from scoring.canonical import sha256_hex
from scoring.evidence.package import Dependency, Release, ReleaseStatus, Tree
from scoring.evidence.record import Evidence, Observer, Reason, Receipt

INSTALLERS = {"npm": npm_install, "pypi": pypi_install}
DEFAULT_LIMITS = InstallLimits()


@dataclass(frozen=True)
class Resolution:
    """`lock` is npm's lock file or a hash-pinned requirements file; it is empty when resolving failed."""

    evidence: Evidence[Tree]
    lock: str = ""
    as_of: datetime | None = None


async def resolve_tree(
    egress: Egress,
    release: Release,
    at: datetime,
    *,
    as_of: datetime | None = None,
    work_dir: Path | None = None,
    limits: InstallLimits = DEFAULT_LIMITS,
) -> Resolution:
    """What a fresh install gets today or, with `as_of`, would have got then."""
    observer = Observer(PackageRef.of(release).purl, at)
    try:
        require_installable(release)
        with processes.scratch_folder(work_dir) as folder:
            lock = await INSTALLERS[release.ecosystem].resolve(
                Workshop(egress, release, folder, limits), as_of
            )
        tree = _tree(INSTALLERS[release.ecosystem].dependencies(release, lock))
    except CouldNotCheck as failure:
        return Resolution(observer.could_not_check(Tree, failure.reason), as_of=as_of)
    except OSError as error:
        return Resolution(observer.could_not_check(Tree, machine_fault(error)), as_of=as_of)
    registries = egress.policy.registries
    registry = registries.npm if release.ecosystem == "npm" else registries.pypi_index
    receipt = Receipt(
        f"{release.ecosystem}-tree",
        COLLECTOR_VERSION,
        f"{registry.rstrip('/')}/{release.name}",
        sha256_hex(lock.encode()),
        at,
        f"The lock pins {len(tree.dependencies):,} production dependencies.",
        {"registry": registry, "name": release.name, "version": release.version, "digest": release.digest},
    )
    return Resolution(observer.present(tree, receipt=receipt), lock, as_of)


def require_installable(release: Release) -> None:
    if release.ecosystem not in INSTALLERS:
        message = f"We resolve and run npm and PyPI packages only, and this one is {release.ecosystem}."
        raise CouldNotCheck("unsupported", message)
    if release.status in (ReleaseStatus.QUARANTINED, ReleaseStatus.UNPUBLISHED) or not release.version:
        raise CouldNotCheck("not_installable", "The registry no longer offers this release.")


def machine_fault(error: OSError) -> Reason:
    return Reason(
        "scanner_error", f"Our machine failed ({error.strerror}). This says nothing about the package."
    )


def _tree(found: list[Dependency]) -> Tree:
    nearest: dict[tuple[str, str], Dependency] = {}
    # The registry's copy comes first, or a bundled twin would shield it from a malware record.
    for dependency in sorted(found, key=lambda each: (each.bundled, len(each.path), each.path)):
        nearest.setdefault((dependency.name, dependency.version), dependency)
    return Tree(tuple(nearest[key] for key in sorted(nearest)))
