import pytest

from superagent.documents import DocumentError
from superagent.documents.json_editing import with_item_appended

NEW = '{"deny": "é"}'
FORMS = [
    ("{}", f'{{\n  "rules": [\n    {NEW}\n  ]\n}}'),
    ('{"rules": [1]}', f'{{"rules": [1, {NEW}]}}'),
    ('{\n\t"rules": [\n\t\t1 // One ]\n\t]\n}\n', f'{{\n\t"rules": [\n\t\t1, // One ]\n\t\t{NEW}\n\t]\n}}\n'),
    ('{"rules": [\r\n  1,\r\n],}', f'{{"rules": [\r\n  1,\r\n  {NEW},\r\n],}}'),
    ("{Rules: ['a]' /* b */]}", f"{{Rules: ['a]', {NEW} /* b */]}}"),
    (
        '// "rules": []\n{\n  "x": {"rules": [1.50]} // Mine\n}',
        f'// "rules": []\n{{\n  "x": {{"rules": [1.50]}}, // Mine\n  "rules": [\n    {NEW}\n  ]\n}}',
    ),
]


@pytest.mark.parametrize(("before", "after"), FORMS)
@pytest.mark.parametrize(("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be")])
def test_only_the_item_is_added(tmp_path, before, after, mark, encoding):
    path = tmp_path / "hook.json"
    path.write_bytes((mark + before).encode(encoding))
    assert with_item_appended(path, "rules", {"deny": "é"}) == (mark + after).encode(encoding)


@pytest.mark.parametrize("text", ['{"rules": "x"}', '{"rules": [], "rules": []}', '{"rules": ['])
def test_what_cannot_be_extended_is_refused(tmp_path, text):
    path = tmp_path / "hook.json"
    path.write_text(text)
    with pytest.raises(DocumentError):
        with_item_appended(path, "rules", {})
