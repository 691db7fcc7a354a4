"""Run npm or uv with nothing of the machine's configuration, and no way out but to the registry."""

import asyncio
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scanner.egress import Egress, EgressError, Refused, origin_of
from scanner.egress.registry_proxy import registry_proxy
from scanner.packages import processes
from scanner.packages.metadata import CouldNotCheck
from scoring.evidence.package import Release
from scoring.limits import MIB
from scoring.plain_text import clip, visible

_TRUST_SETTINGS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
_PROXY_SETTINGS = ("http_proxy", "https_proxy", "all_proxy")


@dataclass(frozen=True)
class InstallLimits:
    seconds: float = 300  # for resolving, and again for installing
    disk_bytes: int = 2048 * MIB  # downloads and installed files together


class Finished(NamedTuple):
    succeeded: bool
    output: str


@dataclass(frozen=True)
class Workshop:
    """Where one release is resolved and installed. `folder` is scratch space that the caller deletes."""

    egress: Egress
    release: Release
    folder: Path
    limits: InstallLimits

    async def run(
        self, command: Sequence[str], *, registry: str, cwd: Path, settings: Mapping[str, str]
    ) -> Finished:
        if not self.egress.policy.permits(registry):
            raise CouldNotCheck(
                "not_checked", "Not checked: INDEX_EGRESS keeps us from the package registry."
            )
        private = self.folder / "private"
        private.mkdir(mode=0o700, exist_ok=True)
        output = bytearray()
        async with registry_proxy(self.egress, [registry, *self._file_hosts()]) as proxy:
            environment = {
                **{name: os.environ[name] for name in _TRUST_SETTINGS if name in os.environ},
                **{spelling: proxy.url for name in _PROXY_SETTINGS for spelling in (name, name.upper())},
                "HOME": str(private),
                "TMPDIR": str(private),
                # Nothing is on it, so git and compilers cannot be started.
                "PATH": str(private / "empty"),
                "NO_COLOR": "1",
                **settings,
            }
            async with processes.supervised(command, environment=environment, cwd=cwd) as process:
                await self._wait_within_limits(process, output)
        # npm drops an optional dependency that it cannot fetch, so a refusal counts even after a success.
        _raise_for_proxy(proxy.refused, proxy.failure if process.returncode else None)
        return Finished(
            process.returncode == 0, output.decode(errors="replace").replace(str(self.folder), "")
        )

    def login(self, registry: str) -> str:
        """The operator's own credentials for a private registry, as Basic's base64, or nothing."""
        return (self.egress.policy.registries.authorization(origin_of(registry)) or "").removeprefix("Basic ")

    def _file_hosts(self) -> list[str]:
        """An index keeps its files on a second host, which its own link to the release names."""
        configured = [f"{origin.scheme}://{origin.pair}" for origin in self.egress.policy.registries.origins]
        linked = [self.release.artifact_url] if self.release.ecosystem == "pypi" else []
        return [url for url in (*configured, *linked) if self.egress.policy.permits(url)]

    async def _wait_within_limits(self, process: asyncio.subprocess.Process, output: bytearray) -> None:
        async def finish() -> None:
            await processes.keep_tail(process.stderr, output, 256 * 1024)
            await process.wait()

        finished = asyncio.create_task(finish())
        deadline, pause = time.monotonic() + self.limits.seconds, 0.25
        try:
            while not finished.done():
                await asyncio.wait([finished], timeout=pause)
                started = time.monotonic()
                if await asyncio.to_thread(processes.disk_usage, self.folder) > self.limits.disk_bytes:
                    message = (
                        f"The install needs more than our limit of {self.limits.disk_bytes // MIB:,} MiB."
                    )
                    raise CouldNotCheck("install_too_large", f"{message} Ship fewer or smaller dependencies.")
                if started > deadline and not finished.done():
                    message = f"Fetching the dependencies took more than {self.limits.seconds:g} seconds."
                    raise CouldNotCheck("install_timeout", f"{message} We will try again.")
                # Measuring a large folder is slow, so it gets a small share of the time.
                pause = min(max(0.25, 20 * (time.monotonic() - started)), 3)
        finally:
            finished.cancel()


def outside_registry(what: str) -> CouldNotCheck:
    return CouldNotCheck(
        "non_registry_dependency",
        f"A dependency comes from outside the registry ({visible(clip(what, 200))}), and we fetch from "
        "nowhere else. Depend on a published version instead.",
    )


def digest_conflict() -> CouldNotCheck:
    return CouldNotCheck("digest_conflict", "The registry served a file other than the one it described.")


def summary(lines: Iterable[str]) -> str:
    return visible(clip(re.sub(r"\s+", " ", " ".join(lines)).strip(), 400))


def _raise_for_proxy(refused: set[str], failure: EgressError | None) -> None:
    if refused:
        # A mirror that redirects its downloads looks the same as a URL dependency, so both are named.
        raise CouldNotCheck(
            "non_registry_dependency",
            f"The install asked for {min(refused)}, and we fetch only from the registry. If a dependency is "
            "given by URL, depend on a published version instead.",
        )
    if isinstance(failure, Refused):
        raise CouldNotCheck(failure.reason.code, failure.reason.message)
    if failure:
        raise CouldNotCheck(
            "registry_unavailable", f"We could not reach the registry. {failure.reason.message}"
        )
