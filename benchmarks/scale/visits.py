"""The addresses that visitors ask for, by kind of page. Both sizes get the same, or copies of it."""

import random
from urllib.parse import urlencode

from benchmarks.scale.database import SMALL, name_of
from benchmarks.scale.observations import tool_lists
from scoring.methods import METHODS

_FILTERS = {
    "cohort": ["hosted", "packages", "bridges"],
    "ecosystem": ["npm", "pypi", "oci", "nuget"],
    "authentication": ["oauth", "open", "local"],
    "trust": ["high", "medium", "low"],
    "exposure": ["low", "moderate", "elevated", "high"],
    "grade": ["a", "b", "f"],
    "catch_all": ["yes", "no"],
    "action": ["write", "delete", "pay"],
    "attribution": ["attributed", "unattributed"],
}
_SORTS = ["", "", "name", "newest", *METHODS]
_COMMON_WORDS = [
    "github",
    "data",
    "search",
    "api",
    "agent",
    "ai",
    "postgres",
    "file system",
    "get",
    "mcp tools",
]
_BOARD_PAGE = 50


class Visits:
    """Each method draws one address. Two of these, one for each size, draw in step."""

    def __init__(self, cluster, size):
        self._chance, self._copies, self._copy_chance = random.Random(0), size // SMALL, random.Random(1)
        with cluster.connect(name_of(SMALL)) as database:
            self._servers = database.execute(
                "SELECT s.slug, s.name, s.category, s.description, p.slug FROM catalogue_server s "
                "JOIN catalogue_provider p ON p.id = s.provider_id ORDER BY s.id"
            ).fetchall()
            self._components = database.execute(
                "SELECT id, identifier FROM catalogue_component ORDER BY id"
            ).fetchall()
            self._boards = database.execute(
                "SELECT cohort, track, COUNT(*) FROM assessments_standing WHERE rank IS NOT NULL "
                "GROUP BY 1, 2 HAVING COUNT(*) > 100 ORDER BY 1, 2"
            ).fetchall()

    def kinds(self):
        """Those that have a target."""
        return {
            "Leaderboard": self.leaderboard,
            "Directory": self.directory,
            "Search": self.search,
            "Server page": self.server,
            "API": self.api,
        }

    def other_kinds(self):
        return {
            "Leaderboard, any page to the last": self.deep_leaderboard,
            "Leaderboard, by name": self.named_on_leaderboard,
            "Directory, pages 2 to 100": lambda: self.directory(page=self._chance.randint(2, 100)),
            "Provider": lambda: f"/providers/{self._pick(self._servers)[4]}{self._suffix()}/",
            "Home": lambda: "/",
            "Status": lambda: "/status/",
            "Ecosystem": lambda: "/ecosystem/",
            "Sitemaps": lambda: self._pick(["/sitemap.xml", "/sitemap-servers-0.xml"]),
        }

    def leaderboard(self):
        if (luck := self._chance.random()) < 0.2:
            return self.deep_leaderboard() if luck < 0.1 else self.named_on_leaderboard()
        cohort, method, _ = self._pick(self._boards)
        choices = [
            {},
            {"page": 2},
            {"category": self._category()},
            {"show": "unranked"},
            {"order": "observed"},
        ]
        return _address(f"/leaderboard/{cohort}/", by=method, **self._pick(choices))

    def deep_leaderboard(self):
        """As far into each board by share, so ten times as many rows deep in the larger."""
        cohort, method, rows = self._pick(self._boards)
        page = int(self._chance.random() * rows * self._copies / _BOARD_PAGE) + 1
        return _address(f"/leaderboard/{cohort}/", by=method, page=page)

    def named_on_leaderboard(self):
        cohort, method, _ = self._pick(self._boards)
        return _address(
            f"/leaderboard/{cohort}/", by=method, q=self._pick([self._name(), self._common_word()])
        )

    def directory(self, path="/servers/", page=None):
        deep = self._chance.randint(2, 100) if self._chance.random() < 0.1 and path == "/servers/" else ""
        return _address(
            path, **self._filters(self._pick([0, 1, 1, 2, 3])), sort=self._pick(_SORTS), page=page or deep
        )

    def search(self, path="/servers/"):
        name, described = self._name(), self._pick(self._servers)[3].split()
        choices = [
            name,
            name[:4],
            name[:2] + name[3:],
            " ".join(described[1:3]),
            self._common_word(),
            self._pick(self._components)[1],
            self._pick(self._pick([tools for tools in tool_lists() if tools]))["name"],
        ]
        return _address(path, q=self._pick(choices), **self._filters(self._pick([0, 0, 0, 1])))

    def server(self):
        return f"/servers/{self._pick(self._servers)[0]}{self._suffix()}/"

    def api(self):
        cohort, method, _ = self._pick(self._boards)
        pk, _ = self._pick(self._components)
        pk += self._copy_chance.randrange(self._copies) * self._components[-1][0]
        choices = [
            self.directory("/api/v1/servers/"),
            self.search("/api/v1/servers/"),
            "/api/v1" + self.server(),
            f"/api/v1/components/{pk}/{self._pick(['', 'findings/', 'evidence/'])}",
            _address(f"/api/v1/leaderboards/{cohort}/", by=method),
        ]
        return self._pick(choices)

    def _pick(self, choices):
        return self._chance.choice(choices)

    def _suffix(self):
        copy = self._copy_chance.randrange(self._copies)
        return f"-copy{copy}" if copy else ""

    def _name(self):
        return self._pick(self._servers)[1].rpartition("/")[2]

    def _common_word(self):
        return self._pick(_COMMON_WORDS)

    def _category(self):
        return self._pick(self._servers)[2]

    def _filters(self, count):
        names = self._chance.sample([*_FILTERS, "category"], count)
        return {name: self._pick(_FILTERS[name]) if name in _FILTERS else self._category() for name in names}


def _address(path, **query):
    return f"{path}?{urlencode({name: value for name, value in query.items() if value})}".rstrip("?")
