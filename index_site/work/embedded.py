"""Embedded mode: every queue's worker as threads of the process that serves the site."""

import threading
import time

from index_site.work.models import Queue
from index_site.work.runs import release_leases
from index_site.work.schedule import enrol_singletons
from index_site.work.worker import Worker

_THREADS = {Queue.NETWORK: 6, Queue.UPKEEP: 2, Queue.PACKAGES: 1, Queue.SANDBOX: 2}


class EmbeddedWorkers:
    """`name` must be one that only this process can hold, since what it held earlier is taken back."""

    def __init__(self, name: str, stopping: threading.Event) -> None:
        self.name = name
        self._threads = [
            threading.Thread(target=Worker(queue, name, threads, stopping).work, name=queue, daemon=True)
            for queue, threads in _THREADS.items()
        ]

    def start(self) -> None:
        release_leases(self.name)
        enrol_singletons()
        for thread in self._threads:
            thread.start()

    def join(self, seconds: float) -> bool:
        """Once stopping is set: wait for what was running to be handed back. Says whether it was in time."""
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads)
