"""Writes the files of a new hook from the templates."""

import json
import shutil
from datetime import date
from pathlib import Path
from typing import NamedTuple

from superagent.authoring.generated import NEVER_SHIPPED
from superagent.authoring.shipped import SCHEMA, shipped
from superagent.core.errors import SuperagentError
from superagent.hooks.formats.native import MANIFEST


class Language(NamedTuple):
    program: str  # What must be installed.
    source: str  # The file that holds the hook's code.
    command: str  # What runs it.
    has_worker: bool = False


LANGUAGES = {
    "node": Language("node", "index.js", "node index.js", has_worker=True),
    "ts": Language("node", "index.ts", "node --import tsx index.ts"),
    "python": Language("python3", "main.py", "python3 main.py", has_worker=True),
    "sh": Language("sh", "hook.sh", "sh hook.sh"),
    "go": Language("go", "main.go", "sh run.sh"),
    "rust": Language("cargo", "src/main.rs", "sh run.sh"),
}
KINDS = ("guard", "tool", "stop", "redactor")


class Template(NamedTuple):
    language: str
    kind: str | None = None  # Without one, the hook has a tool, a command, handlers and a skill.
    worker: bool = False
    sandbox: bool = False

    def __str__(self) -> str:
        name = f"{self.language}-worker" if self.worker else self.language
        return f"{name} {self.kind}" if self.kind else name


def check_template(template: Template) -> None:
    """Raise SuperagentError unless there is such a template."""
    if template.sandbox and LANGUAGES[template.language].command == "sh run.sh":
        raise SuperagentError(
            f"The {template.language} template builds in its own folder, which a sandbox keeps read-only. "
            "Use another --lang, or leave out --sandbox."
        )
    if template.worker and not LANGUAGES[template.language].has_worker:
        with_worker = [name for name, language in LANGUAGES.items() if language.has_worker]
        raise SuperagentError(
            f"There is no worker template for {template.language}. "
            f"Use --lang {' or '.join(with_worker)}, or leave out --worker."
        )


def write_template(template: Template, name: str, folder: Path) -> None:
    root = shipped("templates")
    placeholders = {
        "name": name,
        "date": date.today().isoformat(),
        "command": LANGUAGES[template.language].command,
    }
    # Each layer is copied over the one before it.
    _copy_layer(root / template.language, folder, placeholders)
    if template.kind:
        _copy_layer(root / "kinds" / template.kind, folder, placeholders)
        _copy_file(root / "kinds/CHANGELOG.md", folder / "CHANGELOG.md", placeholders)
        _write_code(root / "code" / template.language, template, folder, placeholders)
        if template.worker:
            _prepend_to_manifest(folder, "mode", "worker")
            _remove_dev_script(folder)
    else:
        _copy_layer(root / "common", folder, placeholders)
        if template.worker:
            _copy_layer(root / f"{template.language}-worker", folder, placeholders)

    if template.sandbox:
        _prepend_to_manifest(folder, "sandbox", {})
    # With a copy of the schema, editors complete the manifest on any machine, even offline.
    shutil.copyfile(SCHEMA, folder / f".{SCHEMA.name}")
    _prepend_to_manifest(folder, "$schema", f"./.{SCHEMA.name}")


def _copy_layer(layer: Path, folder: Path, placeholders: dict[str, str]) -> None:
    for source in layer.rglob("*"):
        relative = source.relative_to(layer)
        is_generated = any(part in NEVER_SHIPPED for part in relative.parts)
        if is_generated or not source.is_file():
            continue
        if source.name == "gitignore":  # Under its real name, it would act on the template.
            target = folder / ".gitignore"
        else:
            target = folder / _fill(str(relative), placeholders)
        _copy_file(source, target, placeholders)


def _write_code(parts: Path, template: Template, folder: Path, placeholders: dict[str, str]) -> None:
    """Put the kind's `handle` function into the language's frame for a process or a worker."""
    handle = (parts / f"{template.kind}.part").read_text("utf-8")
    frame = parts / ("worker.part" if template.worker else "process.part")
    _copy_file(frame, folder / LANGUAGES[template.language].source, placeholders | {"handle": handle})


def _copy_file(source: Path, target: Path, placeholders: dict[str, str]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(_fill(source.read_text("utf-8"), placeholders), "utf-8")


def _fill(text: str, placeholders: dict[str, str]) -> str:
    for key, value in placeholders.items():
        text = text.replace("{{" + key + "}}", value)
    return text


def _prepend_to_manifest(folder: Path, key: str, value: object) -> None:
    """Edit the text, so that the template's layout stays."""
    manifest = folder / MANIFEST
    text = manifest.read_text("utf-8").replace("{", f'{{\n  "{key}": {json.dumps(value)},', 1)
    manifest.write_text(text, "utf-8")


def _remove_dev_script(folder: Path) -> None:
    """A worker cannot read a plain payload, and without the script `ih dev` asks the worker itself."""
    path = folder / "package.json"
    if path.exists():
        package = json.loads(path.read_bytes())
        del package["scripts"]
        path.write_text(json.dumps(package, indent=2) + "\n", "utf-8")
