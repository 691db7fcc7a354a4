from django.dispatch import Signal

# Sent with `server_ids` when what a server's directory row is made from may have changed.
servers_changed = Signal()
