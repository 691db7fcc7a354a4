"""Production's way to run work: `celery -A index_site worker` and `celery -A index_site beat`.

A message only says "look at this queue". The rows are the record, so a lost, late or doubled message, or a
second beat, changes nothing.
"""

import os
import socket

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "index_site.settings")

TICK_SECONDS = float(os.environ.get("INDEX_TICK_SECONDS", "10"))
_CLAIM_SECONDS = 600
_THREADS = {"network": 48, "upkeep": 4, "packages": 2, "sandbox": 1}

app = Celery("index_site")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_schedule={
        queue: {
            "task": "index_site.drain",
            "args": [queue],
            "schedule": TICK_SECONDS,
            "options": {"queue": queue, "expires": 3 * TICK_SECONDS},
        }
        for queue in _THREADS
    },
)


def drain(queue: str) -> int:
    from index_site.work.schedule import enrol_singletons
    from index_site.work.worker import Worker

    if queue == "upkeep":
        enrol_singletons()
    threads = int(os.environ.get(f"INDEX_{queue.upper()}_THREADS", _THREADS[queue]))
    return Worker(queue, f"{socket.gethostname()[:80]}:{os.getpid()}", threads).work(claim_for=_CLAIM_SECONDS)


app.task(name="index_site.drain")(drain)
