"""One hook's config and code, as text."""

from collections.abc import Iterator
from pathlib import Path

from superagent.authoring.listing import all_handlers, describe_what_runs, list_hooks_with_status
from superagent.authoring.sandboxing import describe_rights
from superagent.core.console import Note, Output
from superagent.core.errors import ConfigError, SuperagentError, did_you_mean
from superagent.documents import read_text
from superagent.hooks.definitions import Action, Handler, Hook, Program
from superagent.hooks.formats.native import MANIFEST
from superagent.hooks.hub import HookHub
from superagent.hooks.runners.python import PythonClass

_LEXERS = {".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".py": "python", ".yml": "yaml"}


def view_hook(hub: HookHub, name: str) -> Iterator[Output]:
    """Yield a hook's summary, then each of its files. A broken hook shows its config."""
    source = hub.find(name)
    try:
        hook = hub.load(source.name)
    except ConfigError as error:
        yield Output(f"{source.name} cannot be loaded: {error}")
        paths = [source.path / MANIFEST if source.path.is_dir() else source.path]
    else:
        yield Output(_summary(source.name, hook))
        paths = [*hook.configs, *hook.scripts]
        if not paths:
            paths = [skill.path for skill in hook.skills]
    for path in paths:
        yield Output(f"\n── {hub.project.display(path)}")
        yield _highlighted(path)


def _summary(name: str, hook: Hook) -> str:
    title = name
    if hook.description:
        title += f": {hook.description}"
    lines = [title, f"It {describe_what_runs(hook)}."]
    rights = describe_rights(hook)
    if rights:
        lines.append(f"Rights: {rights}.")
    lines += [f"! {warning}" for warning in hook.warnings]
    return "\n".join(lines)


def view_handlers(hub: HookHub, name: str) -> Iterator[Note | Output]:
    """Yield the code of each handler with this name. If there is none, view the hook with this name."""
    handlers: list[Handler] = []
    for status in list_hooks_with_status(hub):
        if status.hook:
            handlers += all_handlers(status.hook)
    named = [handler for handler in handlers if handler.name == name]
    if not named:
        _suggest_if_unknown(hub, name, handlers)
        yield from view_hook(hub, name)
        return

    # One entry makes a handler for each of its events, and its code is shown once.
    distinct = {(handler.hook, str(handler.action)): handler for handler in named}
    for handler in distinct.values():
        scripts = _scripts(handler.action)
        for path in scripts:
            yield Note(hub.project.display(path))
            yield _highlighted(path)
        if not scripts:
            yield Note(handler.hook)
            yield Output(str(handler.action), "sh")


def _suggest_if_unknown(hub: HookHub, name: str, handlers: list[Handler]) -> None:
    """Raise if no hook has the name but a hook's or handler's is close. `find` knows only hooks."""
    try:
        hub.find(name)
    except SuperagentError:
        handler_names = {handler.name for handler in handlers}
        advice = did_you_mean(name, handler_names | set(hub.sources))
        if advice:
            raise SuperagentError(f'There is no hook "{name}".{advice}') from None


def _scripts(action: Action) -> tuple[Path, ...]:
    if isinstance(action, PythonClass):
        return (action.file.path,)
    if isinstance(action, Program):
        return action.scripts
    return ()


def _highlighted(path: Path) -> Output:
    try:
        text = read_text(path).rstrip()
    except ConfigError as error:
        return Output(str(error))
    if "\0" in text:
        text = "(a binary file)"
    lexer = _LEXERS.get(path.suffix, path.suffix.removeprefix("."))
    return Output(text, lexer)
