"""From the bytes that an editor or a shell saved, to text with Unix line ends."""

import codecs
import re

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE_BYTES = 1024
_LINE_END = re.compile(r"\r\r?\n|\r")
_MARK_AT_LINE_START = re.compile("^\ufeff+", re.MULTILINE)  # joined files have one each


def decode_text(data: bytes | str) -> str:
    text = data if isinstance(data, str) else data.decode(_encoding_of(data), "replace")
    if "\r" in text:
        text = _LINE_END.sub("\n", text)
    if "\ufeff" in text:
        text = _MARK_AT_LINE_START.sub("", text)
    return text.rstrip("\x00\x1a")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # JSON is mostly ASCII, so in UTF-16 every other byte is mostly zero.
    sample = data[:_SAMPLE_BYTES]
    even_zeros, odd_zeros = sample[0::2].count(0), sample[1::2].count(0)
    if abs(even_zeros - odd_zeros) > len(sample) / 8:
        return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"
    # Bytes past ASCII, none of which form a UTF-8 character: the Windows "ANSI" code page.
    return "cp1252" if data.decode("utf-8", "ignore").isascii() else "utf-8"
