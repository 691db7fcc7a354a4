import pytest
from django.utils import timezone

from tests.support.dossiers import NOW


@pytest.fixture(autouse=True)
def _at_the_fixtures_time(db, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)
