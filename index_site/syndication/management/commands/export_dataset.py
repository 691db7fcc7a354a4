from typing import Any

from django.core.management import BaseCommand, CommandError

from index_site.syndication.exporting import export_dataset
from index_site.syndication.exports import exports_folder


class Command(BaseCommand):
    help = "Export the dataset now, as JSON Lines and CSV, and print the folder that holds it."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            manifest = export_dataset()
        except OSError as error:
            raise CommandError(f"cannot write to {exports_folder()}: {error.strerror}") from None
        self.stdout.write(str(exports_folder() / manifest.id))
