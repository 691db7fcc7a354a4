"""Keeps what staff have redacted out of our copy of the Registry, which still serves it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar

import msgspec
from django.views.decorators.debug import sensitive_variables
from msgspec.structs import replace

from index_site.catalogue.models import Component, Server
from index_site.registry.models import Mention, Name, Version
from index_site.replies import vault
from index_site.replies.models import Redaction
from index_site.replies.scrubbing import SERVER_TEXT, scrub_rows, without
from scanner.registry.entries import Entry, Package, Remote
from scanner.registry.offers import offers_of

Part = TypeVar("Part", Package, Remote)
_ENTRY_IDENTITY = ("name", "version", "status")
_ADDRESS = ("url", "type", "identifier", "version", "base_url", "sha256", "transport")


def tie_redactions(names: Collection[str]) -> None:
    """A name stays tied to the redactions of what it lists, also after it has stopped listing that."""
    column = "component__links__server__registry_name"
    pairs = Redaction.objects.filter(**{f"{column}__in": names}).values_list(column, "pk")
    tie = Name.redactions.through
    tie.objects.bulk_create([tie(name_id=name, redaction_id=pk) for name, pk in pairs], ignore_conflicts=True)


@sensitive_variables()
def redacted_texts(names: Collection[str]) -> dict[str, list[str]]:
    texts = defaultdict(list)
    ties = Name.redactions.through.objects.filter(name__in=names).order_by("redaction_id")
    for name, sealed in ties.values_list("name_id", "redaction__sealed"):
        if text := vault.unseal(sealed):
            texts[name].append(text)
    return texts


@sensitive_variables()
def scrub_names(names: Collection[str]) -> None:
    """For names that have just begun to list a redacted component, or were stored while it was redacted."""
    tie_redactions(names)
    for name, texts in redacted_texts(names).items():
        scrub_name(name, texts)


@sensitive_variables()
def scrub_name(name: str, texts: Sequence[str]) -> int:
    """Takes the texts out of a name's versions and all that was copied from them. Says how many held one."""
    changed = 0
    for row in Version.objects.filter(name=name):
        if (entry := scrubbed_entry(row.parsed, texts)) != row.parsed:
            changed += Version.objects.filter(pk=row.pk).update(entry=msgspec.json.encode(entry).decode())
            for offer in offers_of(entry)[0]:
                mention = Mention.objects.filter(
                    name=name, version=row, component__identifier=offer.identifier
                )
                mention.update(offer=msgspec.to_builtins(offer))
    for text in texts:
        scrub_rows(Name.objects.filter(name=name), ("not_scanned",), text)
        scrub_rows(Server.objects.filter(registry_name=name), SERVER_TEXT, text)
    return changed


@sensitive_variables()
def scrubbed_entry(entry: Entry, texts: Iterable[str]) -> Entry:
    for text in texts:
        entry = replace(
            _scrubbed(entry, text, keep=_ENTRY_IDENTITY),
            packages=tuple(_scrubbed_part(part, text) for part in entry.packages),
            remotes=tuple(_scrubbed_part(part, text) for part in entry.remotes),
        )
    return entry


@sensitive_variables()
def _scrubbed_part(part: Part, text: str) -> Part:
    """The address of a component that we already have cannot be redacted."""
    if _scrubbed(part, text) == part:
        return part
    alone = Entry("", "", packages=(part,)) if isinstance(part, Package) else Entry("", "", remotes=(part,))
    known = Component.objects.filter(identifier__in=[offer.identifier for offer in offers_of(alone)[0]])
    scrubbed: Part = _scrubbed(part, text, keep=_ADDRESS if known.exists() else ())
    return scrubbed


@sensitive_variables()
def _scrubbed(value: Any, text: str, keep: Collection[str] = ()) -> Any:
    if isinstance(value, msgspec.Struct):
        names = (name for name in value.__struct_fields__ if name not in keep)
        return replace(value, **{name: _scrubbed(getattr(value, name), text) for name in names})
    if isinstance(value, tuple):
        return tuple(_scrubbed(item, text) for item in value)
    return without(value, text)
