"""One hook's config and code, as text."""

from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.listing import all_handlers, list_hooks_with_status, would_run
from superagent.core.console import Note, Output
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.documents import read_text
from superagent.hooks.definitions import Action, Program
from superagent.hooks.formats.native import MANIFEST
from superagent.hooks.hub import HookHub
from superagent.hooks.runners.python import PythonClass

_LEXERS = {".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".py": "python", ".yml": "yaml"}


def view_hook(hub: HookHub, name: str) -> Iterator[Output]:
    source = hub.find(name)
    try:
        hook = hub.load(source.name)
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
        yield Output(f"\n── {hub.project.display(path)}")
        yield _code(path)


def view_entries(hub: HookHub, name: str) -> Iterator[Note | Output]:
    """The code of each handler that has this name inside a file, or else the hook that the name leads to."""
    handlers = [
        each for found in list_hooks_with_status(hub) if found.hook for each in all_handlers(found.hook)
    ]
    named = [each for each in handlers if each.name == name]
    if not named:
        try:
            hub.find(name)
        except SuperagentError:
            if advice := did_you_mean(name, {*hub.sources, *(each.name for each in handlers)}):
                raise SuperagentError(f'There is no hook "{name}".{advice}') from None
        yield from view_hook(hub, name)
    for (hook, line), action in {(each.hook, str(each.action)): each.action for each in named}.items():
        if scripts := _scripts(action):
            for path in scripts:
                yield Note(hub.project.display(path))
                yield _code(path)
        else:
            yield Note(hook)
            yield Output(line, "sh")


def _scripts(action: Action) -> tuple[Path, ...]:
    if isinstance(action, PythonClass):
        return (action.file.path,)
    return action.scripts if isinstance(action, Program) else ()


def _code(path: Path) -> Output:
    try:
        text = read_text(path).rstrip()
    except ConfigError as error:
        return Output(str(error))
    return Output("(a binary file)" if "\0" in text else text, _LEXERS.get(path.suffix, path.suffix[1:]))
