"""The one exception to history only growing: staff take a text out, and a tombstone stays.

A blob keeps the digest of what was observed, so the same observation finds the redacted blob again.
"""

import json
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.views.decorators.debug import sensitive_variables

from index_site.advisories.hits import rebuild_hits
from index_site.assessments.assess import assess_components
from index_site.assessments.models import Assessment
from index_site.catalogue.models import Component, Link, Server
from index_site.directory.refresh import refresh
from index_site.evidence.models import Blob, Evidence
from index_site.evidence.store import lock
from index_site.replies import vault
from index_site.replies.audit import audit
from index_site.replies.claims.lifecycle import announce
from index_site.replies.models import Dispute, Redaction, Submission
from index_site.replies.refusals import NotAllowed, Refusal, clean_text
from scoring.canonical import canonical_bytes
from scoring.evidence.dossier import AnyDetails
from scoring.evidence.surface import Catalogue
from scoring.scorecard import Scorecard

MARK = "[redacted]"
SHORTEST = 6
_RECEIPT_TIME = "collected_at"  # it must stay a time, even when the text is a date
_EVIDENCE_TEXT = ("reason", "source", "receipt")
_SERVER_TEXT = ("name", "description", "deprecation", "website_url", "repository_url")


@dataclass
class Reach:
    """What a redaction changes."""

    evidence: set[int] = field(default_factory=set)
    assessments: set[int] = field(default_factory=set)
    other_rows: int = 0


@sensitive_variables()
@transaction.atomic
def redact(staff: User, component: Component, *, text: str, kind: str, reason: str, apply: bool) -> Reach:
    """Without `apply`, it only says what it would change."""
    if not (staff.is_staff and staff.has_perm("replies.add_redaction")):
        raise NotAllowed("Only staff redact.")
    reason = clean_text(reason, "reason")
    if len(text) < SHORTEST or text in MARK:
        raise Refusal(f"Give the exact text, of at least {SHORTEST} characters.", "text")
    if text in reason:
        raise Refusal("The reason is public, so it must not hold the text.", "reason")
    if text in component.identifier:
        raise Refusal("That text is part of the component's address, which cannot be redacted.", "text")
    (component,) = lock([component.pk])
    reach = _scrub_component(component, text)
    if not (reach.evidence or reach.assessments or reach.other_rows):
        raise Refusal("Nothing that we store about this component holds that exact text.", "text")
    if not apply:
        transaction.set_rollback(True)
        return reach
    tombstone = component.redactions.create(kind=kind, reason=reason, sealed=vault.seal(text))
    tombstone.evidence.set(reach.evidence)
    tombstone.assessments.set(reach.assessments)
    audit(staff, "redacted", component, tombstone, reason)
    _rebuild_copies({component.pk, *tombstone.evidence.values_list("component_id", flat=True)})
    return reach


@sensitive_variables()
def redact_servers(server_ids: Collection[int]) -> None:
    """Scrub servers whose Registry entry was just copied again."""
    redactions = Redaction.objects.filter(component__links__server__in=server_ids)
    for server_id, sealed in redactions.values_list("component__links__server", "sealed"):
        if text := vault.unseal(sealed):
            _scrub_rows(Server.objects.filter(pk=server_id), _SERVER_TEXT, text)


def _rebuild_copies(component_ids: set[int]) -> None:
    """Lists and search keep their own copies of what evidence says."""
    assess_components(component_ids)
    for component in Component.objects.filter(pk__in=component_ids):
        rebuild_hits(component)
        announce(component)
    links = Link.objects.filter(component__in=component_ids)
    refresh(links.values_list("server_id", flat=True), recheck_terms=True)


@sensitive_variables()
def redact_again(component: Component, redactions: Sequence[Redaction], newest: int) -> None:
    """Scrub a component's `newest` records, which a server may have filled with the same text."""
    rows = Evidence.objects.filter(
        pk__in=list(component.evidence.order_by("-pk").values_list("pk", flat=True)[:newest])
    )
    for redaction in redactions:
        if text := vault.unseal(redaction.sealed):
            _, holding = _scrub_blobs(rows.values("details"), text, AnyDetails, strict=False)
            touched = _scrub_rows(rows, _EVIDENCE_TEXT, text)
            redaction.evidence.add(*touched, *rows.filter(details__in=holding))


@sensitive_variables()
def _scrub_component(component: Component, text: str) -> Reach:
    details, _ = _scrub_blobs(component.evidence.values("details"), text, AnyDetails)
    results, _ = _scrub_blobs(component.assessments.values("result"), text, Scorecard)
    # A blob is shared by every component that served the same content.
    reach = Reach(
        set(Evidence.objects.filter(details__in=details).values_list("pk", flat=True)),
        set(Assessment.objects.filter(result__in=results).values_list("pk", flat=True)),
    )
    reach.evidence |= _scrub_rows(component.evidence.all(), _EVIDENCE_TEXT, text)
    places: list[tuple[QuerySet[Any], tuple[str, ...]]] = [
        (Component.objects.filter(pk=component.pk), ("recipe", "note")),
        (Server.objects.filter(components=component), _SERVER_TEXT),
        (component.current_evidence.all(), ("problem",)),
        (component.baselines.all(), ("server_version",)),
        (component.changes.all(), ("headline",)),
        (component.corrections.all(), ("reason", "tool")),
        (component.standings.all(), ("note", "facts", "unranked")),
        (component.replies.all(), ("text",)),
        (component.cases.all(), ("title", "text", "reason")),
        (Dispute.objects.filter(component=component), ("key", "disputed")),
        (component.claims.all(), ("last_check", "end_reason")),
        (component.audit_entries.all(), ("note",)),
    ]
    reach.other_rows = sum(len(_scrub_rows(rows, columns, text)) for rows, columns in places)
    for waiting in Submission.objects.filter(component=component, status=Submission.Status.OPEN):
        if document := _scrubbed_document(zlib.decompress(waiting.document), text, Catalogue):
            reach.other_rows += Submission.objects.filter(pk=waiting.pk).update(
                document=zlib.compress(document)
            )
    return reach


@sensitive_variables()
def _scrub_blobs(ids: Any, text: str, shape: Any, *, strict: bool = True) -> tuple[set[int], set[int]]:
    """The blobs that were changed now, and all that hold the mark."""
    changed, marked = set(), set()
    for pk in list(Blob.objects.filter(pk__in=ids).values_list("pk", flat=True)):
        document = Blob.objects.get(pk=pk).json
        try:
            scrubbed = _scrubbed_document(document, text, shape)
        except Refusal:
            if strict:
                raise
            continue
        if scrubbed:
            Blob.objects.filter(pk=pk).update(data=zlib.compress(scrubbed))
            changed.add(pk)
        if MARK.encode() in (scrubbed or document):
            marked.add(pk)
    return changed, marked


@sensitive_variables()
def _scrubbed_document(document: bytes, text: str, shape: Any) -> bytes | None:
    before = json.loads(document)
    if (after := _without(before, text)) == before:
        return None
    try:
        scrubbed = canonical_bytes(msgspec.convert(after, shape))
    except msgspec.ValidationError:
        scrubbed = b"null"
    if json.loads(scrubbed) != after:
        raise Refusal("That text is part of how records are stored. Give a longer stretch of it.", "text")
    return scrubbed


@sensitive_variables()
def _scrub_rows(rows: QuerySet[Any], columns: Sequence[str], text: str) -> set[int]:
    changed = set()
    for pk, *values in list(rows.values_list("pk", *columns)):
        # Only values: a JSON column's keys are ours.
        scrubbed = [_without(value, text, keys=False) for value in values]
        if scrubbed != values:
            edits = {
                name: new for name, old, new in zip(columns, values, scrubbed, strict=True) if new != old
            }
            rows.model._default_manager.filter(pk=pk).update(**edits)
            changed.add(pk)
    return changed


@sensitive_variables()
def _without(value: Any, text: str, *, keys: bool = True) -> Any:
    if isinstance(value, str):
        # The second form is how it reads where JSON is quoted as text.
        return value.replace(text, MARK).replace(json.dumps(text, ensure_ascii=False)[1:-1], MARK)
    if isinstance(value, list):
        return [_without(item, text, keys=keys) for item in value]
    if isinstance(value, dict):
        if keys:
            return {_without(name, text): _without(item, text) for name, item in value.items()}
        return {
            name: item if name == _RECEIPT_TIME else _without(item, text, keys=False)
            for name, item in value.items()
        }
    return value
