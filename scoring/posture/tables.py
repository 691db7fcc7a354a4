"""The methodology page's tables, drawn from the rules that the engine runs."""

from collections.abc import Iterable

from scoring.catch_all import rules_table
from scoring.editions import Edition, Table, collection_limits
from scoring.posture.remediation import span_in_words
from scoring.posture.rules import COHORT_LETTERS, FULL_CREDIT, CategoryRule, Check, Policy, rules_of

_CHECK_COLUMNS = ("Category", "Check", "Points", "Applies to", "Source", "Met when")
_SOURCES = {"O": "observed", "D": "documented", "OD": "observed or documented"}


def tables(edition: Edition) -> dict[str, Table]:
    rules = rules_of(edition)
    advanced = [category for category in rules.categories if not category.budget]
    return {
        "budgets": _table(("Category", "Budget"), ((each.title, each.budget) for each in rules.baseline)),
        "evidence_states": _states(rules.policy),
        "baseline_controls": _checks(rules.baseline),
        "advanced_controls": _checks(advanced),
        "observations": _checks(rules.categories, observation_only=True),
        "worked_cases": _table(
            ("Case", "Points earned of those that apply, by category", "Score"),
            (
                (case.description, ", ".join(map("{}/{}".format, case.earned, case.applicable)), case.score)
                for case in rules.worked_cases
            ),
        ),
        "confidence": _table(
            ("Confidence", "Coverage and capture coverage are both"),
            [
                *((level.name, f"at least {level.percent}%") for level in rules.policy.confidence),
                ("Low", "anything less"),
            ],
        ),
        "deterministic_checks": _table(
            ("Check", "Id", "Applies to", "Required to rank"),
            (
                (gate.title, gate.id, _cohorts(gate.cohorts), "yes" if gate.required else "no")
                for gate in rules.gates
            ),
        ),
        "catch_all_rules": rules_table(edition.data["catch_all"]),
        "remediation": _remediation(rules.policy),
        "functional_categories": _table(
            ("Category", "Covers"), ((each.title, each.covers) for each in rules.functional_categories)
        ),
        "documentation_rules": _table(
            ("Rule", "Counts towards", "What it looks for"),
            (
                (rule["id"], rule["claim"], rule["description"])
                for rule in edition.data["documentation"]["rules"]
            ),
        ),
        "collection_limits": collection_limits(edition),
    }


def _table(columns: tuple[str, ...], rows: Iterable[Iterable[object]]) -> Table:
    return Table(columns, tuple(tuple(map(str, row)) for row in rows))


def _cohorts(letters: str) -> str:
    names = [cohort.value for cohort, letter in COHORT_LETTERS.items() if letter in letters]
    return "all" if len(names) == len(COHORT_LETTERS) else ", ".join(names)


def _checks(categories: Iterable[CategoryRule], *, observation_only: bool = False) -> Table:
    rows = (
        (
            category.title,
            f"{check.title} ({check.id})",
            check.points,
            _cohorts(check.cohorts),
            "tested" if check.needs_test else _SOURCES[check.source],
            _met_when(check),
        )
        for category in categories
        for check in category.checks
        if check.observation_only == observation_only
    )
    return _table(_CHECK_COLUMNS, rows)


def _met_when(check: Check) -> str:
    notes = (
        check.met_when,
        check.required and f"For a rank we must know {check.required}.",
        "A review may find that it does not apply." if check.reviewable else "",
    )
    return " ".join(filter(None, notes))


def _states(policy: Policy) -> Table:
    documented = (
        f"{policy.documented_baseline} in the baseline, {policy.documented_advanced} in advanced controls"
    )
    rows = (
        ("Verified", "We observed it, or a reviewed test showed it.", FULL_CREDIT),
        ("Documented", "A first-party source says so.", f"{documented}, 0 where a test is needed"),
        ("Unknown", "The evidence is missing, unreadable, expired or dated in the future.", 0),
        ("Failed", "The place with authority answered, and the requirement is plainly unmet.", 0),
        ("Not applicable", "The catalogue or a review says that it does not apply.", "left out of the sum"),
    )
    return _table(("State", "Meaning", "Credit, in thousandths"), rows)


def _remediation(policy: Policy) -> Table:
    rows = (
        ("A complete, current check finds nothing", policy.remediation[0].points),
        *((f"Put right within {span_in_words(tier.hours)}", tier.points) for tier in policy.remediation),
        ("Put right later, or still affected", 0),
        (f"A date is missing, or our source is over {policy.advisory_hours} hours old", "unknown"),
    )
    return _table(("What we saw", "Points"), rows)
