"""Says whether a guessed encoding is safe to write in. A wrong guess in reading harms no file."""

import re

from superagent.core.lazy_regex import lazy_regex
from superagent.documents.encodings import BYTE_ORDER_MARK, declared_encoding, non_ascii_sample, round_trips

_MULTI_BYTE = ["shift_jis", "euc_jp", "gb18030", "big5", "cp949"]
_ALPHABETS = ["cp1251", "koi8_r", "cp866", "iso8859_5", "cp1253", "cp1255", "cp1256"]
_MIN_EVIDENCE_BYTES = 10
# Where each standard keeps its punctuation, kana and frequent characters; for Cyrillic, its small letters.
_COMMON_CHARACTER = {
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98][\x40-\xfc]"),
    "euc_jp": re.compile(rb"[\xa1-\xa5\xb0-\xcf][\xa1-\xfe]"),
    "gb18030": re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"),
    "big5": re.compile(rb"[\xa1-\xc6][\x40-\xfe]"),
    "cp949": re.compile(rb"[\xa1-\xa3\xb0-\xc8][\xa1-\xfe]"),
    "cp1251": re.compile(rb"[\xe0-\xff]"),
}
_MIN_COMMON_SHARE = 0.7

_ISO_2022_SHIFT = re.compile(rb"\x1b\$[@AB()]")
_STRAY_BYTE = lazy_regex("[\udc80-\udcff]")
_STRAY_BYTE_IN_A_WORD = lazy_regex("[\udc80-\udcff][^\0-\x7f]|[^\0-\x7f][\udc80-\udcff]")
_NON_ASCII = lazy_regex(rb"[\x80-\xff]")
# Western text has its accents one or two at a time, among ASCII letters.
_FOREIGN_RUN = lazy_regex(rb"[\x80-\xff]{3,}|(?<![A-Za-z])[\x80-\xff]{2}(?![A-Za-z])|[\x81-\x83][\x40-\xfc]")


def is_encoding_certain(data: bytes, encoding: str) -> bool:
    """Whether these bytes leave no real doubt that they are in this encoding."""
    if encoding == "utf-8":
        return _is_certainly_utf8(data)
    if encoding.startswith("utf-") or encoding == declared_encoding(data) or data.isascii():
        return True
    sample = non_ascii_sample(data)
    non_ascii_bytes = len(_NON_ASCII.findall(sample))
    if encoding in ("cp1252", "latin-1"):
        foreign_bytes = sum(len(run) for run in _FOREIGN_RUN.findall(sample))
        return 2 * foreign_bytes < non_ascii_bytes
    return non_ascii_bytes >= _MIN_EVIDENCE_BYTES and _beats_every_rival(sample, encoding)


def _is_certainly_utf8(data: bytes) -> bool:
    if data.isascii():
        return not _ISO_2022_SHIFT.search(data)
    text = data.decode("utf-8", "surrogateescape")
    if text.startswith(BYTE_ORDER_MARK) or not _STRAY_BYTE.search(text):
        return True
    # Much of a text in another encoding can be valid UTF-8 by chance.
    if _STRAY_BYTE_IN_A_WORD.search(text):
        return False
    return not any(round_trips(data, encoding) for encoding in _MULTI_BYTE)


def _beats_every_rival(sample: bytes, encoding: str) -> bool:
    from charset_normalizer import from_bytes

    rivals = [rival for rival in {*_COMMON_CHARACTER, *_ALPHABETS} if _reads_as_usual_text(sample, rival)]
    if encoding not in rivals:
        return False
    matches = list(from_bytes(sample, cp_isolation=sorted(rivals), preemptive_behaviour=False))
    if not matches or matches[0].encoding != encoding:
        return False
    best = matches[0]
    return all(best.chaos < other.chaos or best.coherence > other.coherence for other in matches[1:])


def _reads_as_usual_text(sample: bytes, encoding: str) -> bool:
    if not round_trips(sample, encoding):
        return False
    pattern = _COMMON_CHARACTER.get(encoding)
    if pattern is None:
        return True
    characters = [character for character in sample.decode(encoding) if not character.isascii()]
    common = [character for character in characters if pattern.fullmatch(character.encode(encoding))]
    return len(common) >= _MIN_COMMON_SHARE * len(characters)
