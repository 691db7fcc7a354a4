from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class WorkConfig(AppConfig):
    name = "index_site.work"

    def ready(self) -> None:
        # Any app may have a `receivers` module. Its `jobs` module loads later, and only where work runs.
        autodiscover_modules("receivers")
