from scripts import tool_reference


def test_the_tool_reference_is_current():
    assert tool_reference.PAGE.read_text() == tool_reference.render(), "run python -m scripts.tool_reference"
