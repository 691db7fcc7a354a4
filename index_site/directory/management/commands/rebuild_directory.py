from typing import Any

from django.core.management.base import BaseCommand

from index_site.directory.census import keep, take_census
from index_site.directory.refresh import rebuild


class Command(BaseCommand):
    help = "Derive the directory's rows, search terms and figures again. The site can stay up meanwhile."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Directory rows changed: {rebuild():,}")
        keep(take_census())
