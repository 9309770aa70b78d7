"""Turns the bytes of a user's file into text."""

import codecs
import json
import re

from superagent.core.lazy_regex import lazy_regex

BYTE_ORDER_MARK = "\ufeff"

_WESTERN = "cp1252"
# None of these has shift states, so replacing one part of a text leaves the bytes of the rest alone.
_LEGACY_ENCODINGS = [_WESTERN, "cp932", "euc_jp", "gb18030", "big5", "cp949", "cp1251"]
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 200

# charset-normalizer takes a short "café" for Urdu and "éèàù" for Chinese, so it is asked only about text
# that would make no sense in Windows-1252.
_NOT_WESTERN = lazy_regex(
    rb"""
      [\x81\x8d\x8f\x90\x9d]             # A byte that Windows-1252 lacks.
    | (?: [\x82\x83] [\x40-\xfc] ){2}    # Two kana in Shift-JIS.
    | [\xc0-\xff]{4} ,?[ ] [\xc0-\xff]{3}  # Two words of nothing but accented letters.
    | (?= [\x80-\xff]{4} )               # A run that mixes accented letters with symbols.
      [\x80-\xff]{0,2} (?: [\x80-\xbf][\xc0-\xff] | [\xc0-\xff][\x80-\xbf] )
    """,
    re.VERBOSE,
)
# On one of the first two lines, as Python, Ruby, Emacs, Vim and XML have it.
_DECLARATION = lazy_regex(rb"(?:.*\n)??[ \t]*(?:#|//|/\*|;|--|%|<\?xml).*?coding[:=][ \t]*[\"']?([-\w.]+)")
_NON_ASCII = lazy_regex(rb"[\x80-\xff]")


def decode_text(data: bytes) -> str:
    """Return the text without its byte order mark. A byte that cannot be decoded becomes U+FFFD."""
    return data.decode(detect_encoding(data), "replace").removeprefix(BYTE_ORDER_MARK)


def detect_encoding(data: bytes) -> str:
    """Name the codec for these bytes. It decodes a byte order mark as a character, so none is lost."""
    encoding = _unicode_encoding(data)
    if encoding != "utf-8" or data.startswith(BYTE_ORDER_MARK.encode()) or _is_mostly_utf8(data):
        return encoding
    declared = declared_encoding(data)
    if declared and round_trips(data, declared):
        return declared
    for candidate in [*_legacy_candidates(data), _WESTERN]:
        if round_trips(data, candidate):
            return candidate
    return "latin-1"  # It has a character for every byte.


def declared_encoding(data: bytes) -> str | None:
    """Name the codec that the text declares for itself, if it is one that stores ASCII as it is."""
    declaration = _DECLARATION.match(data[:1000])
    if not declaration:
        return None
    try:
        name = codecs.lookup(declaration[1].decode()).name
        keeps_ascii = declaration[0].decode("ascii", "ignore").encode(name) == declaration[0]
    except (LookupError, UnicodeError):
        return None
    return name if keeps_ascii else None


def _unicode_encoding(data: bytes) -> str:
    """Name the form of UTF-8, -16 or -32 that the first bytes indicate."""
    encoding = json.detect_encoding(data)
    if encoding in ("utf-8", "utf-8-sig"):
        return "utf-8"
    if encoding in ("utf-16", "utf-32"):
        is_little_endian = data.startswith(b"\xff")
        return f"{encoding}-le" if is_little_endian else f"{encoding}-be"
    # There is no byte order mark, and a binary file may also have a NUL among its first bytes.
    start = data[:8].decode(encoding, "replace")[:2]
    if all("\t" <= character <= "\xff" for character in start):
        return encoding
    return "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    """A few stray bytes do not make UTF-8 text another encoding."""
    if data.isascii():
        return True
    text = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(text.encode())
    non_ascii_characters = len(text) - len(text.encode("ascii", "ignore"))
    return stray_bytes <= non_ascii_characters


def _legacy_candidates(data: bytes) -> list[str]:
    """Return the encodings that fit better than Windows-1252, the likeliest first."""
    if b"\0" in data:  # A binary file.
        return []
    sample = non_ascii_sample(data)
    if not _NOT_WESTERN.search(sample):
        return []
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=_LEGACY_ENCODINGS, preemptive_behaviour=False)
    western_chaos = 1.0
    for match in matches:
        if _WESTERN in match.could_be_from_charset:
            western_chaos = match.chaos
    return [match.encoding for match in matches if match.chaos < western_chaos]


def non_ascii_sample(data: bytes) -> bytes:
    """Return the first lines that are not ASCII. In source code, the other lines would drown them out."""
    first = _NON_ASCII.search(data)
    start = first.start() if first else 0
    end = data.find(b"\n", start + _SAMPLE_BYTES)
    if end < 0:
        end = len(data)
    line_start = data.rfind(b"\n", 0, start) + 1
    lines = [line for line in data[line_start:end].splitlines() if not line.isascii()]
    return b"\n".join(lines[:_SAMPLE_LINES])


def round_trips(data: bytes, encoding: str) -> bool:
    try:
        return data.decode(encoding).encode(encoding) == data
    except UnicodeError:
        return False
