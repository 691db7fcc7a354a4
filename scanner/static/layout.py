"""What a file's place in a package says about it."""

import re
from pathlib import PurePosixPath

_LANGUAGES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".py": "python",
}
_VENDORED = re.compile(r"(?:^|/)(?:node_modules|site-packages|_?vendor(?:ed)?|third_party|\.?venv)/")
_NOT_TEXT = re.compile(r"\.(?:map|png|jpe?g|gif|ico|svg|woff2?|ttf|wasm|node|so|dll|exe|pyc|gz|zip|pdf)$")
_SAMPLE = re.compile(
    r"(?:^|/)(?:_*(?:tests?|mocks?|fixtures?)_*|testdata|e2e|examples?|samples?|docs?|benchmarks?)/"
    r"|[._-](?:test|spec|example|sample|fixture)s?(?:\.\w+)?$|(?:^|/)(?:test_[^/]*|conftest)\.py$"
    r"|\.(?:md|mdx|rst)$|(?:^|/)(?:readme[^/]*|metadata|pkg-info)$",
    re.IGNORECASE,
)
# Bundlers head each module that they inline with a comment that names its path.
_BUNDLED_MODULE = re.compile(r"^//(?:#region)? (\S+\.[cm]?[jt]s(?:x|on)?)$", re.MULTILINE)


def language_of(path: str) -> str | None:
    return None if re.search(r"\.d\.[cm]?ts$", path) else _LANGUAGES.get(PurePosixPath(path).suffix)


def is_own_text(path: str) -> bool:
    return not _VENDORED.search(path) and not _NOT_TEXT.search(path)


def is_sample(path: str) -> bool:
    """Tests, examples and documentation: shipped, but no part of the running server."""
    return bool(_SAMPLE.search(path))


def without_bundled_dependencies(text: str) -> str:
    """A bundle with other people's modules blanked out. Line numbers stay as they were."""
    if "node_modules/" not in text:
        return text
    first, *rest = _BUNDLED_MODULE.split(text)
    bodies = (
        "\n" * body.count("\n") if "node_modules/" in path else body
        for path, body in zip(rest[::2], rest[1::2], strict=True)
    )
    return first + "".join(bodies)
