"""Bytes to text."""

from app.errors import InvalidInput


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
