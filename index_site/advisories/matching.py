"""Keeps each component's Advisories record true to its release, its tree and our copy of OSV."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef
from msgspec.structs import replace

from index_site.advisories.hits import rebuild_hits
from index_site.advisories.keys import pack, package_numbers, unpack
from index_site.advisories.mirror import BATCH, batches
from index_site.advisories.models import ChangedKey, Watch
from index_site.advisories.questions import Answer, Question, questions_about
from index_site.advisories.state import INCIDENTS, OSV, Mode, load_state
from index_site.assessments.assess import assess_components
from index_site.catalogue.models import Component
from index_site.evidence.models import CurrentEvidence
from index_site.evidence.store import lock, retire, store
from index_site.work.models import Priority
from index_site.work.schedule import schedule
from scanner.egress import NotChecked
from scoring.evidence.endpoint import Probe
from scoring.evidence.package import Release
from scoring.evidence.record import Observer
from scoring.evidence.supply_chain import Advisories


def follow_new_evidence(component: Component, *, answered: bool) -> None:
    """Inside the transaction that stored a release, tree or probe, with or without its advisories.

    The watch is left due, since this transaction cannot see records that are being loaded beside it.
    """
    (question,) = questions_about([component.pk])
    state = load_state()
    is_new = not component.is_endpoint and question.fingerprint != question.watch.fingerprint
    answer = question.answer_from_copy(state) if state else None
    if answered:
        _save_watch(question, due=True)
    elif answer and (answer.known or question.release is None):
        _put(question, answer, afresh=is_new and answer.known)
        _save_watch(question, due=True)
    elif is_new or question.current is None:
        _put_interim(question, answer)
        _save_watch(question, due=True)
        if state and state.mode is Mode.API and not (state.problem and state.problem.code == NotChecked.code):
            schedule("match_advisories", component.pk, priority=Priority.CHANGED)
        elif state and state.mode is Mode.BULK and not state.problem:
            schedule("advisories")


def record_answers(answers: Sequence[tuple[Question, Answer]], *, outage: bool = False) -> int:
    """Store answers that were worked out outside any transaction, and say how many were news.

    In an `outage` a known record stays as it is, and ages with its source.
    """
    changed = [
        (question, answer)
        for question, answer in answers
        if _is_news(question, answer) and not (outage and not answer.known and _is_known(question))
    ]
    news = {question.component.pk: answer for question, answer in changed}
    pending = [
        question
        for question, _ in answers
        if question.component.pk in news or question.watch.due or _watch_is_behind(question)
    ]
    if not pending:
        return 0
    with transaction.atomic():
        ids = [component.pk for component in lock(question.component.pk for question in pending)]
        turns = dict(Watch.objects.filter(pk__in=ids).values_list("pk", "turn"))
        current = [item for item in pending if turns.get(item.component.pk, 0) == item.watch.turn]
        for question in current:
            if answer := news.get(question.component.pk):
                _put(question, answer)
            _save_watch(question, due=False)
        stored = [question.component.pk for question in current if question.component.pk in news]
        if stored:
            assess_components(stored)
    return len(stored)


def watch_the_unwatched() -> None:
    """Evidence that was stored with no signal, as by a restore."""
    looked_at = CurrentEvidence.objects.filter(
        component=OuterRef("pk"), evidence__check_id__in=[Release.check_id(), Probe.check_id()]
    )
    unwatched = Component.objects.filter(Exists(looked_at), watch=None).values_list("pk", flat=True)
    for ids in batches(list(unwatched)):
        Watch.objects.bulk_create([Watch(component_id=pk) for pk in ids], ignore_conflicts=True)


def mark_holders_of_changed_packages() -> None:
    """The notes are cleared only once every component that they concern is marked."""
    changed = set(ChangedKey.objects.values_list("key", flat=True))
    if not changed:
        return
    watches, last = Watch.objects.exclude(keys=b"").order_by("pk").values_list("pk", "keys"), 0
    while page := list(watches.filter(pk__gt=last)[:BATCH]):
        Watch.objects.filter(pk__in=[pk for pk, keys in page if not changed.isdisjoint(unpack(keys))]).update(
            due=True
        )
        last = page[-1][0]
    for numbers in batches(sorted(changed), 10 * BATCH):
        ChangedKey.objects.filter(key__range=(numbers[0], numbers[-1])).delete()


def _is_known(question: Question) -> bool:
    return question.current is not None and question.current.known


def _is_news(question: Question, answer: Answer) -> bool:
    current = question.current
    if current is None or current.content_digest() != answer.content_digest():
        return True
    return answer.known and current.slot not in question.stored.followed


def _watch_is_behind(question: Question) -> bool:
    return question.watch.fingerprint != question.fingerprint


def _put(question: Question, answer: Answer, *, afresh: bool = False) -> None:
    """With `afresh` even the same result is a new record, whose receipt names the new tree."""
    component = question.component
    if afresh:
        retire(component, Advisories)
    elif answer.known:
        # An answer is dated by its source, which may be older than the failed look that it replaces.
        pointer = CurrentEvidence.objects.filter(component=component, slot=answer.slot)
        pointer.filter(confirmed_at__gt=answer.last_seen).update(confirmed_at=answer.last_seen)
    store(component, [answer], follows=INCIDENTS if component.is_endpoint else OSV)


def _put_interim(question: Question, unanswered: Answer | None) -> None:
    """Until a new tree is looked up, keep what is known to apply, and claim nothing about the rest."""
    component, current = question.component, question.current
    retired = retire(component, Advisories)
    if current and current.found:
        held = {(item.name, item.version) for item in (question.tree.dependencies if question.tree else ())}
        matches = tuple(
            match
            for match in current.found.matches
            if not match.in_dependency or (match.package, match.version) in held
        )
        details = replace(current.found, matches=matches, tree_checked=False)
        store(
            component, [Observer(current.subject, current.last_seen).present(details, source=current.source)]
        )
    elif unanswered:
        store(component, [unanswered])
    elif retired:
        rebuild_hits(component)


def _save_watch(question: Question, *, due: bool) -> None:
    fields = {
        "keys": pack(package_numbers(question.packages)),
        "fingerprint": question.fingerprint,
        "turn": question.watch.turn + 1,
        "due": due,
    }
    Watch.objects.bulk_create(
        [Watch(component=question.component, **fields)],
        update_conflicts=True,
        unique_fields=["component"],
        update_fields=list(fields),
    )
