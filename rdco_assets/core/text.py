"""Decodes a text file whose encoding is unknown."""

import codecs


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
