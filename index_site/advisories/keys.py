"""Package names and aliases as 64-bit numbers. A collision costs one needless look, never a wrong match."""

import struct
from collections.abc import Iterable
from hashlib import blake2b

from scanner.advisories.records import PackageKey


def package_numbers(packages: Iterable[PackageKey]) -> set[int]:
    return {_number(f"{ecosystem}/{name}") for ecosystem, name in packages}


def alias_number(alias: str) -> int:
    return _number(f"alias:{alias.upper()}")


def pack(numbers: set[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}q", *sorted(numbers))


def unpack(packed: bytes | memoryview) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 8}q", packed)


def _number(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True)
