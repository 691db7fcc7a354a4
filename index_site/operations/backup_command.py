"""What the `backup` and `restore` commands share."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from index_site.operations.backup import BackupError


class BackupCommand(BaseCommand):
    requires_system_checks = []
    action: Callable[[Path], dict[str, int]]
    done: str

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            counts = self.action(file)
        except BackupError as error:
            raise CommandError(f"{file}: {error}", returncode=2) from None
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}", returncode=2) from None
        self.stdout.write(f"{self.done} {sum(counts.values()):,} rows of {len(counts)} tables.")
