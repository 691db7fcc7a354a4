import threading
from datetime import timedelta

import pytest
import time_machine
from django.core.cache import cache
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer
from django.core.wsgi import get_wsgi_application
from django.test import override_settings
from django.test.testcases import QuietWSGIRequestHandler

from tests.index_site.whole_site.seeding import seed
from tests.support.dossiers import NOW
from tests.support.maintainers import signed_in


@pytest.fixture(scope="module")
def maintainer(django_db_setup, django_db_blocker, tmp_path_factory):
    """A signed-in client of the seeded index. It is committed, for the server's threads, and then removed."""
    with (
        django_db_blocker.unblock(),
        time_machine.travel(NOW + timedelta(minutes=5)),
        override_settings(DATA_DIR=tmp_path_factory.mktemp("whole-site")),
    ):
        cache.clear()
        try:
            yield signed_in(seed())
        finally:
            call_command("flush", interactive=False, reset_sequences=False, verbosity=0)
            cache.clear()


@pytest.fixture(scope="module")
def origin(maintainer):
    server = ThreadedWSGIServer(("127.0.0.1", 0), QuietWSGIRequestHandler)
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()
