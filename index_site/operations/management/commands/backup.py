from index_site.operations.backup import write_backup
from index_site.operations.backup_command import BackupCommand


class Command(BackupCommand):
    help = "Write the whole database to a new file, which SQLite or PostgreSQL can restore."
    action = staticmethod(write_backup)
    done = "Wrote"
