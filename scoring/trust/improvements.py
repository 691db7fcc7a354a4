"""Trust's findings, each with the points that fixing it would gain."""

from collections.abc import Iterator
from fractions import Fraction

from msgspec.structs import replace

from scoring.advisory_findings import finding_of
from scoring.arithmetic import to_places
from scoring.current_evidence import slots
from scoring.evidence.supply_chain import Advisories
from scoring.scorecard import Finding, Severity
from scoring.trust.served import Subject
from scoring.trust.sheet import Line, total
from scoring.trust.supply_chain import ADVISORY_SIGNALS, affecting, is_trigger, level_of, value_without

UNREACHABLE = "trust.unreachable"


def findings_of(subject: Subject, lines: list[Line], earned: Fraction) -> list[Finding]:
    """Clearing a critical trigger gains back all that was `earned`. Other gains assume that none fires."""
    findings = list(_of_advisories(subject, lines, earned))
    unverified: dict[str, list[Line]] = {}
    for line in lines:
        reading = line.reading
        if reading.whose_move != "owner" or not line.guide or line.signal.id in ADVISORY_SIGNALS:
            continue
        if reading.value is None:
            unverified.setdefault(line.guide, []).append(line)
        else:
            gain = line.points(1 - reading.potential)
            findings.append(line.finding(to_places(gain + earned if reading.trigger else gain)))
    for guide, hidden in unverified.items():
        reading = hidden[0].reading
        details = {"explanation": reading.explanation, "gain_is_upper_bound": True}
        gain = total(hidden, lambda _: 1)
        findings.append(
            Finding(guide, Severity.INFO, None, details, slots(*reading.records), to_places(gain))
        )
    return findings


def _of_advisories(subject: Subject, lines: list[Line], earned: Fraction) -> Iterator[Finding]:
    record, matches = subject.evidence.record(Advisories), affecting(subject)
    # An endpoint's rubric has no supply chain, so no advisory moves its score.
    if record is None or not matches or subject.kind != "package":
        return
    malware, advisories = (
        next(line for line in lines if line.signal.id == name) for name in ADVISORY_SIGNALS
    )
    fired = bool(malware.reading.trigger or advisories.reading.trigger)
    for match in matches:
        gain, value = Fraction(0), advisories.reading.value
        if value == level_of(match, subject.policy) and value is not None:
            gain += advisories.points(value_without(match, matches, subject.policy) - value)
        if fired and is_trigger(match):
            gain += earned + malware.points(int(match.malware))
        yield replace(finding_of(match, record.slot), gain=to_places(gain))
