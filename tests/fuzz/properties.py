import json

import msgspec

from scoring.plain_text import storable, visible


def assert_storable(value):
    """PostgreSQL takes no NUL or lone surrogate, and JSON no NaN."""
    plain = msgspec.to_builtins(value)
    json.dumps(plain, allow_nan=False)
    pending = [plain]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, str):
            assert storable(item) == item, ascii(item)


def assert_one_printable_line(error):
    message = str(error)
    assert 0 < len(message) < 1000
    assert visible(message) == message, ascii(message)
