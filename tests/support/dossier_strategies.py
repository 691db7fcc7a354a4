"""Hypothesis strategies for dossiers whose records are each intact, or spoilt in a usual way."""

from datetime import timedelta

from hypothesis import strategies as st
from msgspec.structs import replace

from scoring.evidence.dossier import Cohort
from scoring.evidence.record import State
from scoring.evidence.supply_chain import Advisories
from tests.support import dossiers as d

STARTS = (
    d.hosted(),
    d.hosted(login_wall=True),
    d.hosted(claims=()).with_records(d.seen(d.release(), subject=f"{d.PURL}@1.4.1")),
    d.package(),
    d.package(cohort=Cohort.BRIDGES, claims=d.APPROVAL_CLAIMS),
    d.package(identifier="pkg:oci/notes"),
    d.changed(d.package(), Advisories, matches=(d.advisory(), d.advisory(id="GHSA-2", in_dependency=True))),
)
FATES = (
    *[lambda record: record] * 6,
    lambda record: None,
    d.as_unchecked,
    lambda record: replace(record, state=State.ABSENT, details=None),
    lambda record: replace(record, receipt=None),
    *(
        lambda record, days=days: replace(record, observed_at=d.NOW - timedelta(days))
        for days in (-1, 8, 200)
    ),
)


@st.composite
def dossiers(draw):
    start = draw(st.sampled_from(STARTS))
    records = (draw(st.sampled_from(FATES))(record) for record in start.evidence)
    return replace(start, evidence=tuple(record for record in records if record))
