"""Slugs that stay unique."""

from collections.abc import Container

from django.utils.text import slugify

from scoring.canonical import sha256_hex


def free_slug(name: str, taken: Container[str]) -> str:
    """A slug for `name`. Names that differ only by case or punctuation get a suffix of their own."""
    slug = slugify(name.replace(".", " ").replace("/", " "))[:200]
    if slug and slug not in taken:
        return slug
    return f"{slug}-{sha256_hex(name.encode())[:8]}".lstrip("-")
