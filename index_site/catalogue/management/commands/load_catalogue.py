from typing import Any

from django.core.management.base import BaseCommand, CommandError

from index_site.catalogue.starter import configured_entries, load_catalogue


class Command(BaseCommand):
    help = "Load the starter catalogue, or the file that INDEX_CATALOGUE names."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            entries = configured_entries()
            changed = load_catalogue(entries)
        except (OSError, ValueError) as error:
            raise CommandError(f"cannot load the catalogue: {error}", returncode=2) from None
        if options["verbosity"]:
            self.stdout.write(f"{len(entries)} entries, of which {changed} were new or changed.")
