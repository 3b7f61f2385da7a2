"""Decodes text whose encoding is unknown."""

import codecs
import re

_UNDECODED_BYTES = re.compile("[\udc80-\udcff]+")


def decode(content: bytes) -> str:
    """The text in UTF-8, UTF-16, UTF-32 or cp1252."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return content.decode("utf-32", "replace")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    for encoding, high_bytes in (("utf-16-le", content[1:200:2]), ("utf-16-be", content[:200:2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return content.decode(encoding, "replace")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def sound_text(text: str) -> str:
    """Text that UTF-8 can hold. Bytes that Python could not decode are read as UTF-8, or else escaped.

    >>> sound_text("Z\\udcc3\\udcbcrich"), sound_text("Z\\udcfcrich")
    ('Zürich', 'Z\\\\xfcrich')
    """
    decoded = _UNDECODED_BYTES.sub(
        lambda run: run[0].encode(errors="surrogateescape").decode(errors="backslashreplace"), text
    )
    return decoded.encode(errors="backslashreplace").decode()


def sound_strings(value: object) -> object:
    """A JSON value with `sound_text` applied to each string in it."""
    if isinstance(value, dict):
        return {sound_strings(key): sound_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return [sound_strings(item) for item in value]
    return sound_text(value) if isinstance(value, str) else value
