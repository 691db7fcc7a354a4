"""`mcp-index manage`: Django's management commands."""

import os

from django.core.management import execute_from_command_line

from index_site.cli.console import Exit
from index_site.cli.main import main


def run(argv: list[str]) -> int:
    # `up` chooses the data folder, so it must run before Django reads its settings.
    if argv[:1] == ["up"]:
        return main(argv)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "index_site.settings")
    execute_from_command_line(["mcp-index manage", *argv])
    return Exit.DONE
