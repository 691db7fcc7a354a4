from typing import Any

from django.core.management.base import BaseCommand

from index_site.directory.refresh import rebuild


class Command(BaseCommand):
    help = "Derive every directory row and its search terms again. The site can stay up meanwhile."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Directory rows changed: {rebuild():,}")
