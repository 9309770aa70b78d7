"""One hook's config and code, as text."""

from collections.abc import Iterator

from superagent.authoring.survey import would_run
from superagent.console import Output
from superagent.documents import read_text
from superagent.errors import ConfigError
from superagent.hooks.catalog import Catalog
from superagent.hooks.formats.native import MANIFEST

_LEXERS = {".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".py": "python", ".yml": "yaml"}


def view_hook(catalog: Catalog, name: str) -> Iterator[Output]:
    source = catalog.find(name)
    try:
        hook = catalog.load(source.name)
    except ConfigError as error:
        yield Output(f"{source.name} cannot be loaded: {error}")
        paths = [source.path / MANIFEST if source.path.is_dir() else source.path]
    else:
        lines = [
            f"{source.name}: {hook.description}" if hook.description else source.name,
            f"It {would_run(hook)}.",
            *(f"! {each}" for each in hook.warnings),
        ]
        yield Output("\n".join(filter(None, lines)))
        paths = [*hook.configs, *hook.scripts] or [skill.path for skill in hook.skills]
    for path in paths:
        yield Output(f"\n── {catalog.project.display(path)}")
        try:
            text = read_text(path).rstrip()
        except ConfigError as error:
            yield Output(str(error))
        else:
            yield Output(
                "(a binary file)" if "\0" in text else text, _LEXERS.get(path.suffix, path.suffix[1:])
            )
