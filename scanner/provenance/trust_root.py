"""Sigstore's keys. Verification reads them from disk; only the scheduled refresh goes online."""

import asyncio
import os
from collections.abc import Iterator
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from scanner.egress import Client, EgressError
from scoring.evidence.record import Reason

_PUBLIC_INSTANCE = "https://tuf-repo-cdn.sigstore.dev"
_TRUSTED_ROOT = "trusted_root.json"


def trusted_root_path() -> Path:
    """The last refreshed copy, or else the one that ships with the library."""
    refreshed = _folder() / _TRUSTED_ROOT
    return refreshed if refreshed.is_file() else _shipped(_TRUSTED_ROOT)


async def refresh_trust_root(client: Client, *, bootstrap: bytes | None = None) -> Reason | None:
    """Update the keys by TUF, through the egress rules. Returns why not, leaving the old copy in use.

    `bootstrap` is the first root of a TUF repository other than Sigstore's public one.
    """
    if not find_spec("sigstore"):
        return Reason("not_installed", "This installation lacks the provenance extra.")
    url = (os.environ.get("INDEX_SIGSTORE_URL") or _PUBLIC_INSTANCE).rstrip("/")
    if not client.policy.permits(url):
        return Reason("not_checked", "INDEX_EGRESS does not let us contact Sigstore.")
    return await asyncio.to_thread(_refresh, client, asyncio.get_running_loop(), url, bootstrap)


def _folder() -> Path:
    if setting := os.environ.get("INDEX_SIGSTORE_DIR"):
        return Path(setting).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mcp-index", "sigstore")


def _shipped(name: str) -> Path:
    return Path(str(resources.files("sigstore._store")), quote(_PUBLIC_INSTANCE, safe=""), name)


def _refresh(
    client: Client, loop: asyncio.AbstractEventLoop, url: str, bootstrap: bytes | None
) -> Reason | None:
    from sigstore.errors import Error
    from sigstore.models import TrustedRoot
    from tuf.api.exceptions import DownloadError, DownloadHTTPError, RepositoryError
    from tuf.ngclient.fetcher import FetcherInterface
    from tuf.ngclient.updater import Updater

    class ThroughEgress(FetcherInterface):
        def _fetch(self, url: str) -> Iterator[bytes]:
            try:
                reply = asyncio.run_coroutine_threadsafe(client.fetch("GET", url, retries=2), loop).result(
                    120
                )
            except EgressError as error:
                raise DownloadError(error.reason.message) from error
            if reply.status != 200:
                raise DownloadHTTPError(f"HTTP status {reply.status}", reply.status)
            return iter([reply.body])

    folder = _folder()
    try:
        (folder / "tuf").mkdir(parents=True, exist_ok=True)
        updater = Updater(
            str(folder / "tuf"),
            url,
            target_base_url=f"{url}/targets",
            fetcher=ThroughEgress(),
            bootstrap=bootstrap or _shipped("root.json").read_bytes(),
        )
        target = updater.get_targetinfo(_TRUSTED_ROOT)
        if target is None:
            raise RepositoryError(f"it lists no {_TRUSTED_ROOT}")
        with TemporaryDirectory(dir=folder) as scratch:
            fresh = updater.download_target(target, str(Path(scratch, _TRUSTED_ROOT)))
            TrustedRoot.from_file(fresh)
            Path(fresh).replace(folder / _TRUSTED_ROOT)
    except (DownloadError, RepositoryError, Error, OSError, ValueError) as error:
        return Reason("refresh_failed", f"Sigstore's trust root could not be refreshed: {error}")
    return None
