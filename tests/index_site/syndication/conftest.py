import pytest
from django.core.cache import cache

from tests.support.published import populate


@pytest.fixture(autouse=True)
def fresh_site(db, settings, tmp_path):
    settings.DATA_DIR, settings.PAGE_CACHE_SECONDS = tmp_path, 0
    cache.clear()


@pytest.fixture
def index():
    return populate()
