"""Bytes to text, and text without what only looks like something."""

import re
import unicodedata

from app.errors import InvalidInput

NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # not even escaped

_INVISIBLE = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{SOFT HYPHEN}\N{WORD JOINER}\ufeff"))


def decode_text(data: bytes, refusal: type[InvalidInput]) -> str:
    """What a byte-order mark announces, else UTF-8, else Windows-1252, as Excel's plain CSV is."""
    from bs4.dammit import UnicodeDammit

    if not data:
        raise refusal("The file is empty.")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    if text is None or decoded.contains_replacement_characters or "\0" in text:
        raise refusal("The file is not text in a known encoding. Save it as UTF-8.")
    return text


def one_line(text: str) -> str:
    """One spelling for what looks alike: composed accents, single plain spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())
