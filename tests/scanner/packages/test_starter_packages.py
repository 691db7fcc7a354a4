import tomllib

import msgspec

from scanner.packages.identity import parse_target
from scanner.sandbox.launch import check_recipe
from scoring.evidence.package import Recipe
from tests.support.needs import ROOT

SERVERS = tomllib.loads((ROOT / "scanner/starter/packages.toml").read_text())["server"]


def test_each_package_is_listed_once():
    assert len({server["slug"] for server in SERVERS}) == len(SERVERS)
    assert len({parse_target(server["package"]).identifier for server in SERVERS}) == len(SERVERS)


def test_pins_are_explained_and_bridges_have_a_connection_model():
    for server in SERVERS:
        check_recipe(msgspec.convert(server.get("recipe", {}), Recipe))
        assert "note" in server or not parse_target(server["package"]).version
        assert ("connection_model" in server) == (server["cohort"] == "bridges")
