"""Why an action was not taken. Pages and the API show the same sentence."""

from scoring.plain_text import storable

LONGEST_TEXT = 4000


class Refusal(Exception):
    status = 400

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.message, self.field = message, field


class NotAllowed(Refusal):
    status = 403


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooSoon(Refusal):
    status = 429

    def __init__(self, message: str, seconds: float) -> None:
        self.seconds = max(int(seconds), 1)
        minutes = -(-self.seconds // 60)
        super().__init__(f"{message} Try again in {minutes} minute{'s' * (minutes != 1)}.")


def clean_text(text: str, field: str, *, required: bool = True) -> str:
    text = storable(text.replace("\r\n", "\n")).strip()
    if required and not text:
        raise Refusal("Write something here first.", field)
    if len(text) > LONGEST_TEXT:
        raise Refusal(f"This has {len(text):,} characters. The limit is {LONGEST_TEXT:,}.", field)
    return text
