"""Changes a server's tools again and again, and reads its kept page the moment that each change commits."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction
from django.utils import timezone

from tests.support import dossiers

_READERS = 4


def stale_pages(site, rounds):
    """How many first reads lacked the new assessment, while other readers kept the page in the cache."""
    from index_site.assessments.assess import assess
    from index_site.catalogue.models import Component
    from index_site.evidence.store import store
    from tests.support.site import make_component

    component = Component.objects.filter(identifier=dossiers.URL).first() or make_component()
    path, done, stale = component.server.get_absolute_url(), threading.Event(), 0

    def keep_reading():
        while not done.is_set():
            site.get(path)

    with ThreadPoolExecutor(_READERS) as pool:
        readers = [pool.submit(keep_reading) for _ in range(_READERS)]
        try:
            for _ in range(rounds):
                now = timezone.now()
                tools = dossiers.definitions(dossiers.tool(f"get_note_{now:%s%f}"))
                with transaction.atomic():
                    store(component, [dossiers.seen(tools, at=now)])
                    (new,) = (row for row in assess(component) if row.track == "exposure")
                    connection.run_on_commit.clear()  # no pause between the commit and the read
                stale += new.get_absolute_url().encode() not in site.get(path)[0]
        finally:
            done.set()
        for reader in readers:
            reader.result()
    return stale
