"""The npm and PyPI registries that this machine is set up to use, found without starting npm or pip."""

import configparser
import importlib.util
import os
import re
import runpy
import shutil
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from scanner.egress.errors import BadUrl, SettingError
from scanner.egress.urls import Origin, origin_of

_NPMRC_REGISTRY = re.compile(r"""^[ \t]*registry[ \t]*=[ \t]*["']?([^\s"']+)""", re.MULTILINE)
# Without quotes around it, or a comment after it.
_PIP_VALUE = re.compile(r"""[^\s"']+""")


class Registries:
    """Base URLs, with no final slash and no credentials. Each is looked up on first use."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._environment = dict(os.environ if environment is None else environment)
        for setting in ("INDEX_NPM_URL", "INDEX_PYPI_URL", "INDEX_PYPI_FILES_URL"):
            if url := self._environment.get(setting):
                _checked(url, setting)

    @property
    def npm(self) -> str:
        return _without_credentials(self._npm)

    @property
    def pypi_index(self) -> str:
        """The simple index, as pip's `index-url` names it."""
        return _without_credentials(self._pypi_index)

    @property
    def pypi(self) -> str:
        """The site that holds the index, the JSON API and the integrity API."""
        return re.sub(r"/\+?simple$", "", self.pypi_index)

    @property
    def npm_is_default(self) -> bool:
        return self.npm == _library_default("pkg:npm/a@1")

    @cached_property
    def origins(self) -> frozenset[Origin]:
        """Both registries, and where PyPI keeps its files. Many mirrors link to those too."""
        files = self._environment.get("INDEX_PYPI_FILES_URL")
        files = _checked(files, "INDEX_PYPI_FILES_URL") if files else _pip_file_host()
        return frozenset(origin_of(_without_credentials(url)) for url in (*self._usable, files) if url)

    def authorization(self, origin: Origin) -> str | None:
        """The Basic credentials that the operator wrote into this registry's URL."""
        for url in self._usable:
            login = urlsplit(url).netloc.rpartition("@")[0]
            if login and origin_of(_without_credentials(url)) == origin:
                user, _, password = login.partition(":")
                return "Basic " + b64encode(f"{unquote(user)}:{unquote(password)}".encode()).decode()
        return None

    @cached_property
    def _usable(self) -> list[str]:
        """A setting that names no URL, such as a folder of wheels, fails only what needs that registry."""
        urls = []
        with suppress(SettingError):
            urls.append(self._npm)
        with suppress(SettingError):
            urls.append(self._pypi_index)
        return urls

    @cached_property
    def _npm(self) -> str:
        if url := self._environment.get("INDEX_NPM_URL"):
            return _checked(url, "INDEX_NPM_URL")
        url = next(_npm_settings(self._environment), None)
        return _checked(url, "npm's registry setting") if url else _library_default("pkg:npm/a@1")

    @cached_property
    def _pypi_index(self) -> str:
        if url := self._environment.get("INDEX_PYPI_URL"):
            url = _checked(url, "INDEX_PYPI_URL")
            return url if url.endswith("simple") else url + "/simple"
        url = next(_pip_settings(self._environment), None)
        return _checked(url, "pip's index-url") if url else _library_default("pkg:pypi/a@1") + "/simple"


def _without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url, count=1)


def _checked(url: str, setting: str) -> str:
    url = url.strip().rstrip("/")
    try:
        origin_of(_without_credentials(url))
    except BadUrl:
        raise SettingError(f"{setting} must be an http or https URL.") from None
    return url


def _npm_settings(environment: Mapping[str, str]) -> Iterator[str]:
    """In npm's order of precedence. A project's own .npmrc is left out: it is not the machine's."""
    settings = {name.lower(): value for name, value in environment.items()}
    if url := settings.get("npm_config_registry"):
        yield url
    node = shutil.which("node", path=environment.get("PATH", ""))
    prefix = Path(node).resolve().parents[1] if node else Path("/usr")
    for path in (
        settings.get("npm_config_userconfig") or _home(environment) / ".npmrc",
        settings.get("npm_config_globalconfig") or prefix / "etc/npmrc",
        "/etc/npmrc",
    ):
        for url in reversed(_NPMRC_REGISTRY.findall(_text_of(Path(path)))):
            yield re.sub(r"\$\{(\w+)\}", lambda name: environment.get(name[1], ""), url)


def _pip_settings(environment: Mapping[str, str]) -> Iterator[str]:
    if url := environment.get("PIP_INDEX_URL"):
        yield url
    named = environment.get("PIP_CONFIG_FILE", os.devnull)
    if environment.get("PIP_CONFIG_FILE") == os.devnull:
        return
    home = _home(environment)
    for path in (
        named,
        Path(sys.prefix, "pip.conf"),
        Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "pip/pip.conf"),
        home / "Library/Application Support/pip/pip.conf",
        home / ".pip/pip.conf",
        "/etc/pip.conf",
        "/etc/xdg/pip/pip.conf",
    ):
        settings = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):
            settings.read_string(_text_of(Path(path)))
        for section in ("install", "global"):
            for option in ("index-url", "index_url"):
                if written := _PIP_VALUE.search(settings.get(section, option, fallback="")):
                    yield written[0]


def _home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME", os.devnull))


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


@cache
def _library_default(purl: str) -> str:
    from packageurl.contrib import purl2url

    url_of: Callable[[str], str] = purl2url.get_download_url if "npm" in purl else purl2url.get_repo_url
    return f"https://{urlsplit(url_of(purl)).netloc}"


@cache
def _pip_file_host() -> str:
    # The one small file is run alone, because importing pip's internals reconfigures logging.
    pip = importlib.util.find_spec("pip")
    if pip is None or pip.origin is None:
        return ""
    try:
        index = runpy.run_path(str(Path(pip.origin).parent / "_internal/models/index.py"))
        return f"https://{index['PyPI'].file_storage_domain}"
    except (OSError, KeyError, AttributeError):
        return ""
