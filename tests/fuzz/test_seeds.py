from importlib import import_module

import pytest

from tests.fuzz import HARNESSES

MODULES = {name: import_module(f"tests.fuzz.{name}") for name in HARNESSES}


@pytest.mark.parametrize("name", HARNESSES)
def test_the_properties_hold_for_each_seed_whole_and_cut_short(name):
    harness = MODULES[name]
    for seed in harness.SEEDS:
        for length in range(len(seed), -1, -7):
            harness.check(seed[:length])
