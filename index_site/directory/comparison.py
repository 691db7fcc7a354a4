"""Up to four servers side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from index_site.assessments.headlines import Part, headlines_of
from index_site.assessments.models import Assessment, Standing
from index_site.catalogue.models import FormerSlug
from index_site.directory import traits
from index_site.directory.filters import DirectoryFilter
from index_site.directory.listing import changed_lately
from index_site.directory.models import Entry
from index_site.directory.summaries import actions_of, catch_all_of
from scoring.editions import Text, current_edition
from scoring.methods import METHODS
from scoring.scorecard import Category, CheckResult, Scorecard

MOST_COMPARED = 4
_SUGGESTIONS = 6
_VERDICTS = {"pass": "passed", "partial": "partly", "fail": "failed", "unknown": "unknown"}


@dataclass(frozen=True)
class Column:
    entry: Entry
    part: Part | None  # the component that its answers are about
    changed_lately: bool

    @property
    def authentication(self) -> list[str]:
        return traits.AUTHENTICATION.labels_in(self.entry.traits)

    @property
    def liveness(self) -> str:
        return traits.LIVENESS.labels_in(self.entry.traits)[0]

    @property
    def catch_all(self) -> bool | None:
        return catch_all_of(self.part.standings) if self.part else None

    def tools_that(self, action: str) -> str:
        """A count, a lower bound, or nothing when we do not know."""
        if not self.part or "exposure" not in self.part.standings:
            return ""
        count = self.part.standings["exposure"].facts.get("counts", {}).get(action, 0)
        if traits.UNKNOWN not in actions_of(self.part.standings):
            return str(count)
        return f"at least {count}" if count else ""


@dataclass(frozen=True)
class Cell:
    """Without a category it was not assessed, unless `applies` says that its kind has no such category."""

    category: Category | None
    applies: bool = True

    @property
    def only_check(self) -> CheckResult | None:
        return self.category.checks[0] if self.category and len(self.category.checks) == 1 else None

    @property
    def verdicts(self) -> list[tuple[str, str]]:
        states = [str(check.verdict) for check in self.category.checks] if self.category else []
        return [
            (state, f"{states.count(state)} {word}") for state, word in _VERDICTS.items() if state in states
        ]


@dataclass(frozen=True)
class Group:
    edition: Text
    standings: list[Standing | None]
    categories: list[tuple[str, list[Cell]]]


@dataclass(frozen=True)
class Choice:
    entries: list[Entry]
    missing: list[str]
    left_out: list[Entry]
    suggestions: list[Entry] = field(default_factory=list)


def choose(slugs: Sequence[str], words: str = "") -> Choice:
    """The servers at these slugs, present or former, and others that `words` may mean."""
    entries = Entry.objects.select_related("server", "provider")
    former = dict(FormerSlug.objects.filter(slug__in=slugs).values_list("slug", "server_id"))
    by_id = entries.in_bulk(former.values())
    by_slug = {slug: by_id[pk] for slug, pk in former.items() if pk in by_id}
    by_slug |= {entry.server.slug: entry for entry in entries.filter(server__slug__in=slugs)}
    chosen = list(dict.fromkeys(by_slug[slug] for slug in slugs if slug in by_slug))
    suggestions = []
    if words and len(chosen) < MOST_COMPARED:
        matches = DirectoryFilter({"q": words}, entries).qs
        suggestions = list(matches.exclude(pk__in=[entry.pk for entry in chosen])[:_SUGGESTIONS])
    missing = [slug for slug in dict.fromkeys(slugs) if slug not in by_slug]
    return Choice(chosen[:MOST_COMPARED], missing, chosen[MOST_COMPARED:], suggestions)


def columns_of(entries: Sequence[Entry]) -> list[Column]:
    ids = [entry.pk for entry in entries]
    headlines, changed = headlines_of(ids), changed_lately(ids)
    return [Column(entry, headlines[entry.pk].best, entry.pk in changed) for entry in entries]


def groups_of(columns: Sequence[Column]) -> list[Group]:
    standings = {
        method: [column.part.standings.get(method) if column.part else None for column in columns]
        for method in METHODS
    }
    ids = [row.assessment_id for rows in standings.values() for row in rows if row]
    assessments = Assessment.objects.select_related("result").in_bulk(ids)
    groups = []
    for method, rows in standings.items():
        scorecards = [assessments[row.assessment_id].scorecard if row else None for row in rows]
        categories = [] if method == "exposure" else _categories(scorecards)
        groups.append(Group(current_edition(method).text, rows, categories))
    return groups


def _categories(scorecards: list[Scorecard | None]) -> list[tuple[str, list[Cell]]]:
    scored = [
        {item.id: item for item in card.categories if item.weight} if card else {} for card in scorecards
    ]
    titles = {name: item.title for categories in scored for name, item in categories.items()}
    return [
        (title, [Cell(held.get(name), applies=name in held or not held) for held in scored])
        for name, title in titles.items()
    ]
