import sys
import tempfile
from importlib import import_module
from pathlib import Path

import atheris

from tests.fuzz import HARNESSES


def main(name="", *options):
    if name not in HARNESSES:
        sys.exit(f"usage: python -m tests.fuzz {{{','.join(HARNESSES)}}} [libFuzzer options]")
    with atheris.instrument_imports(include=["scanner", "scoring"]):
        harness = import_module(f"tests.fuzz.{name}")
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    corpus, words = folder / "corpus", folder / "words"
    corpus.mkdir()
    for number, seed in enumerate(harness.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    words.write_text("".join(f'"{spelled(word)}"\n' for word in harness.WORDS))
    defaults = [f"-dict={words}", f"-artifact_prefix={folder}/", "-timeout=10", "-print_final_stats=1"]
    replaying = any(not option.startswith("-") for option in options)
    atheris.Setup([name, *defaults, *options, *([] if replaying else [str(corpus)])], harness.check)
    atheris.Fuzz()


def spelled(word):
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


main(*sys.argv[1:])
