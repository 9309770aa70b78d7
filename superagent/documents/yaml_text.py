"""YAML, with checks for the mistakes that its parser would silently accept."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from superagent.documents.checks import (
    CODE_FENCE,
    MAX_DEPTH,
    MAX_VALUES,
    DocumentError,
    RepeatedKey,
    is_too_deep,
    too_deep,
    too_many,
)
from superagent.documents.files import read_text

if TYPE_CHECKING:
    from yaml import MarkedYAMLError

_NO_BREAK_SPACE = "\xa0"
_INDENT_OR_COLON = r"(?m)^[- \xa0]+|:\xa0"
_IN_CURLY_QUOTES = r"[“„«](?P<double>[^“”«»]*)[”“»]|[‘‚](?P<single>[^‘’]*)[’‘]"
_SHORT_DOCUMENT = 400  # Characters. Without aliases, one this short is safe to build.
_CHARACTERS_PER_VALUE = 32
_MAX_INTEGER_LENGTH = 100


class YamlSyntaxError(DocumentError):
    """The text is not YAML at all, as opposed to YAML that is over a limit."""


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, strict=True), path)


def parse_yaml(text: str, source: Path | str) -> Any:
    """Parse one YAML document. Refuse it if it repeats a key or is over a limit."""
    import yaml

    # Text copied from a web page has these, and YAML would take the indentation as part of a key.
    if _NO_BREAK_SPACE in text:
        text = re.sub(_INDENT_OR_COLON, lambda match: match[0].replace(_NO_BREAK_SPACE, " "), text)
    try:
        if "*" in text or len(text) > _SHORT_DOCUMENT:
            _check_size(text, source)
        loader = _loader_class()(text)
        loader.source = source
        value = loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        raise _located_error(error, text, source) from None
    except (yaml.YAMLError, ValueError) as error:
        first_line = str(error).splitlines()[0]
        raise YamlSyntaxError(source, f"invalid YAML: {first_line}.") from None
    except (LookupError, AttributeError):
        problem = "invalid YAML: a value does not fit its !! tag. Remove the tag."
        raise YamlSyntaxError(source, problem) from None
    if is_too_deep(value):
        raise too_deep(source)
    return value


def _located_error(error: "MarkedYAMLError", text: str, source: Path | str) -> DocumentError:
    # Newer libyaml has a limit of its own, and no error type for it.
    if "nesting depth" in str(error.problem):
        return too_deep(source)
    mark = error.problem_mark
    if not mark:
        return YamlSyntaxError(source, f"invalid YAML: {error.problem}; fix that line.")

    problem = error.problem
    lines = text.split("\n")
    if mark.line < len(lines):
        problem = _common_mistake(lines[mark.line]) or problem
    return YamlSyntaxError(source, f"invalid YAML: {problem}; fix that line.", mark.line + 1, mark.column + 1)


def _common_mistake(line: str) -> str:
    """Describe a mistake whose cause the parser's own message does not name."""
    if line.lstrip(" ").startswith("\t"):
        return "it is indented with a tab, and YAML needs spaces"
    if line.startswith("```"):
        return CODE_FENCE
    if line.rstrip() == "---":
        return "--- starts a second document, and the file may hold only one"
    if any(quote in line for quote in "“”„"):
        return "it has curly quotes, and YAML needs straight ones"
    return ""


@cache
def _loader_class() -> Any:
    """The class is defined on first use, because importing PyYAML is slow."""
    import yaml

    class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        def flatten_mapping(self, node: yaml.MappingNode) -> None:
            # Check only once, and before `<<` adds keys that the mapping's own may override.
            if not hasattr(node, "checked"):
                vars(node)["checked"] = True
                _refuse_repeated_keys(node.value, self.source)
            super().flatten_mapping(node)

        def construct_scalar(self, node: yaml.ScalarNode) -> str:
            text: str = super().construct_scalar(node)
            if node.style or text.isascii():
                return text
            return _strip_curly_quotes(text)

    def construct_integer(loader: Loader, node: yaml.ScalarNode) -> object:
        # Base 60, as in 1:30:00, takes quadratic time.
        if len(node.value) >= _MAX_INTEGER_LENGTH:
            return loader.construct_scalar(node)
        return loader.construct_yaml_int(node)

    Loader.add_constructor("tag:yaml.org,2002:int", construct_integer)
    return Loader


def _refuse_repeated_keys(pairs: list[tuple[Any, Any]], source: Path | str) -> None:
    first_nodes: dict[str, Any] = {}
    for key, node in pairs:
        if not isinstance(key.value, str) or key.value == "<<":
            continue
        first = first_nodes.setdefault(key.value, node)
        is_same_scalar = isinstance(node.value, str) and node.value == first.value
        if first is not node and not is_same_scalar:
            raise RepeatedKey(source, key.value, key.start_mark.line + 1)


def _strip_curly_quotes(text: str) -> str:
    """Taken as letters, the quotes would leave `matcher: “Bash”` matching nothing."""
    quoted = re.fullmatch(_IN_CURLY_QUOTES, text)
    if not quoted:
        return text
    return quoted["double"] or quoted["single"] or ""


def _check_size(text: str, source: Path | str) -> None:
    """Count the values that aliases expand to, before anything is built."""
    import yaml

    total = 0
    size_by_anchor: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []  # The anchor of each, and the total at its start.
    for event in yaml.parse(text, _loader_class()):
        size = 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
            size_by_anchor[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, total_at_start = open_collections.pop()
            size_by_anchor[anchor] = total - total_at_start
        elif isinstance(event, yaml.ScalarEvent):
            # A long text counts as many values, or its aliases could fill the memory.
            size = 1 + len(event.value) // _CHARACTERS_PER_VALUE
            size_by_anchor[event.anchor] = size
        elif isinstance(event, yaml.AliasEvent):
            size = size_by_anchor.get(event.anchor, 1)
        total += size

        if len(open_collections) > MAX_DEPTH:
            raise too_deep(source)
        if total > MAX_VALUES:
            raise too_many(source)
