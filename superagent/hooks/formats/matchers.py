"""Reads the `matcher` option that Claude Code's files, hooks.json and agents.yaml share."""

import re
from collections.abc import Callable

from superagent.core.lazy_regex import lazy_regex
from superagent.hooks.definitions import Predicate
from superagent.hooks.event_table import TOOL_EVENTS
from superagent.hooks.events import EventContext
from superagent.hooks.fields import Fields
from superagent.hooks.formats.named_events import NamedEvent, Subjects
from superagent.hooks.matching import compile_pattern

_Test = Callable[[EventContext], bool | None]

# As in `Edit|Write` or `Edit, Write`. Any other matcher is a regular expression.
_NAME_LIST = lazy_regex(r"[\w\s|,-]+")
# As in `Bash(git push *)`.
_PERMISSION_RULE = lazy_regex(r"[A-Z]\w+\(.*[ :*].*\)")


def read_matcher(entry: Fields, named: NamedEvent) -> tuple[Predicate, ...]:
    """Return the matcher's predicate, or none if it takes everything or the event has nothing to match."""
    text = entry.text("matcher", "").strip()
    alternatives = re.split(r"\s*\|\s*", text)
    if named.subjects is None or not text or "*" in alternatives:
        return ()
    if _NAME_LIST.fullmatch(text):
        test = _name_list_test(text, named.subjects)
    else:
        test = _pattern_test(entry, named.subjects)
        if _PERMISSION_RULE.fullmatch(text):
            entry.warn("matcher", 'it is tried on the tool\'s name alone. A permission rule goes in "if".')
    names = tuple(re.split(r"[|,]", text))
    return (Predicate(f"matcher: {text}", test, by_name=named.event in TOOL_EVENTS, names=names),)


def _name_list_test(text: str, subjects: Subjects) -> _Test:
    wanted = {name.strip().lower() for name in re.split("[|,]", text)}

    def test(context: EventContext) -> bool:
        names = (*subjects(context), *context.names)
        return any(name.lower() in wanted for name in names)

    return test


def _pattern_test(entry: Fields, subjects: Subjects) -> _Test:
    search = compile_pattern(entry, "matcher")

    def test(context: EventContext) -> bool | None:
        for subject in subjects(context):
            found = search(subject)
            if found is not False:  # None means that the search could not be decided.
                return found
        return False

    return test
