import re

import pytest

from scripts import command_reference
from superagent.model.providers import PROVIDERS
from tests.support.files import REPOSITORY

PAGES = sorted(
    [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("internal-hooks/*/*.md")]
)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text() == command_reference.render(), (
        "run python -m scripts.command_reference"
    )


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize(
    "provider", [each for each in PROVIDERS if each.key_variable], ids=lambda each: each.name
)
def test_the_table_of_providers_is_true(provider):
    row = f"| `{provider.name}` | `{provider.key_variable}` | `{provider.model}` | `{provider.api}` | {provider.context_window:,} |"
    assert row in (REPOSITORY / "docs/models.md").read_text()
