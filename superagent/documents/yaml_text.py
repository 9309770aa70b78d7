"""YAML, without the slips that its parser would pass over in silence."""

import re
from functools import cache
from pathlib import Path
from typing import Any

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


class YamlSyntaxError(DocumentError):
    """Not YAML at all, as opposed to YAML that is over a limit."""


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, strict=True), path)


def parse_yaml(text: str, source: Path | str) -> Any:
    import yaml

    if "\xa0" in text:  # Copied from a web page. YAML would take the indentation as part of a key.
        text = re.sub(r"(?m)^[- \xa0]+|:\xa0", lambda blanks: blanks[0].replace("\xa0", " "), text)
    try:
        if "*" in text or len(text) > 400:
            _check_yaml_size(text, source)
        loader = _yaml_loader()(text)
        loader.source = source
        value = loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # Newer libyaml has a limit of its own.
            raise too_deep(source) from None
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else ()
        problem = _yaml_slip(text.split("\n")[mark.line :][:1] if mark else []) or error.problem
        raise YamlSyntaxError(source, f"invalid YAML: {problem}; fix that line.", *place) from None
    except (yaml.YAMLError, ValueError) as error:
        raise YamlSyntaxError(source, f"invalid YAML: {str(error).splitlines()[0]}.") from None
    except (LookupError, AttributeError):
        raise YamlSyntaxError(
            source, "invalid YAML: a value does not fit its !! tag. Remove the tag."
        ) from None
    if is_too_deep(value):
        raise too_deep(source)
    return value


def _yaml_slip(lines: list[str]) -> str:
    """The parser's own words for these do not name the cause."""
    line = "".join(lines)
    if re.match(r" *\t", line):
        return "it is indented with a tab, and YAML needs spaces"
    if line.startswith("```"):
        return CODE_FENCE
    if line.rstrip() == "---":
        return "--- starts a second document, and the file may hold only one"
    if any(quote in line for quote in "“”„"):
        return "it has curly quotes, and YAML needs straight ones"
    return ""


@cache
def _yaml_loader() -> Any:
    import yaml

    class YamlLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
        def flatten_mapping(self, node: yaml.MappingNode) -> None:
            # Only once, and before `<<` adds the keys that the mapping's own may override.
            if not hasattr(node, "checked"):
                vars(node)["checked"] = True
                _refuse_repeats(node.value, self.source)
            super().flatten_mapping(node)

        def construct_scalar(self, node: yaml.ScalarNode) -> str:
            text: str = super().construct_scalar(node)
            return text if node.style or text.isascii() else _without_curly_quotes(text)

    def whole_number(loader: YamlLoader, node: yaml.ScalarNode) -> object:
        # Base 60, as in 1:30:00, takes quadratic time.
        return loader.construct_yaml_int(node) if len(node.value) < 100 else loader.construct_scalar(node)

    YamlLoader.add_constructor("tag:yaml.org,2002:int", whole_number)
    return YamlLoader


def _refuse_repeats(pairs: list[tuple[Any, Any]], source: Path | str) -> None:
    seen: dict[str, Any] = {}
    for key, node in pairs:
        if isinstance(key.value, str) and key.value != "<<":
            first = seen.setdefault(key.value, node)
            if first is not node and (not isinstance(node.value, str) or first.value != node.value):
                raise RepeatedKey(source, key.value, key.start_mark.line + 1)


def _without_curly_quotes(text: str) -> str:
    """Taken as letters, they would leave `matcher: “Bash”` matching nothing."""
    quoted = re.fullmatch(r"[“„«]([^“”«»]*)[”“»]|[‘‚]([^‘’]*)[’‘]", text)
    return (quoted[1] or quoted[2] or "") if quoted else text


def _check_yaml_size(text: str, source: Path | str) -> None:
    """Count the values that aliases expand to, before anything is built."""
    import yaml

    total = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _yaml_loader()):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, total))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.ScalarEvent):
            # A long text counts as many values, or its aliases could fill the memory.
            sizes[event.anchor] = 1 + len(event.value) // 32
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent | yaml.ScalarEvent) else 1
        if len(open_collections) > MAX_DEPTH:
            raise too_deep(source)
        if total > MAX_VALUES:
            raise too_many(source)
