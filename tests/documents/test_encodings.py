import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from superagent.documents import decode_text
from superagent.documents.encodings import detect_encoding

SOURCE = "def add(left, right):\n    return left + right\n" * 500


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_read_with_or_without_a_byte_order_mark(mark, encoding):
    assert decode_text(f"{mark}café 日本\r\n".encode(encoding)) == "café 日本\r\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# 日本語のコメントです\n", "shift_jis"),
        ("こんにちは、世界\n", "shift_jis"),
        ("name = 'テスト'\n", "shift_jis"),
        ("# 設定ファイルを読み込む\n", "euc_jp"),
        ("# 这是中文注释\n", "gbk"),
        ("你好，世界。这是一个测试文件。\n", "gbk"),
        ("# 這是中文註解檔案\n", "big5"),
        ("# 안녕하세요 세계입니다\n", "euc_kr"),
        ("Привет, мир! Это тестовый файл.\n", "cp1251"),
        ("é", "cp1252"),
        ("éèàù\n", "cp1252"),
        ("jäääär\n", "cp1252"),
        ("letters = 'åäöÅÄÖ'\ncity = 'Malmö'\n", "cp1252"),
        ("re.compile('[A-ZÄÖÜÉ]+')\n", "cp1252"),
        ("“a”b’s ½¼¾²³ °°°°\n", "cp1252"),
        ("«\xa0Été passé…\xa0» dit-il\n", "cp1252"),
        ("\xa0\xa0\xa0\xa0État\n", "cp1252"),
        ("café\n", "cp1252"),
        ("Größe: 5\n", "cp1252"),
        ("ÄÖÜ äöü ß\n", "cp1252"),
        ("letters = 'äöüß'\n", "cp1252"),
        ("Ação não é válida\n", "cp1252"),
        ("Des données générées et répétées\n", "cp1252"),
        ("“quoted” – €5, © 2020\n", "cp1252"),
    ],
)
@pytest.mark.parametrize("around", ["", SOURCE], ids=["alone", "in source code"])
def test_legacy_text_is_read_in_its_own_encoding(text, encoding, around):
    whole = around + text + around
    assert decode_text(whole.encode(encoding)) == whole


def test_a_stray_byte_leaves_the_rest_as_utf_8():
    assert decode_text("café ".encode() + b"\xff") == "café \ufffd"


@given(st.binary().filter(lambda data: b"\0" not in data and data[:2] not in (b"\xff\xfe", b"\xfe\xff")))
def test_the_detected_encoding_gives_back_the_same_bytes(data):
    encoding = detect_encoding(data)
    assert data.decode(encoding, "surrogateescape").encode(encoding, "surrogateescape") == data


def test_utf_8_needs_no_detector():
    script = (
        "import sys; from superagent.documents import decode_text; "
        "decode_text('日本語'.encode()); print('charset_normalizer' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False\n"
