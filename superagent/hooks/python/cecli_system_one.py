"""What a Python hook gets from `from cecli.helpers import system_one`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from superagent.core.text import JsonObject
from superagent.hooks.python.coder import current_coder
from superagent.hooks.python.errors import SystemOneError

__all__ = ["SystemOneError", "ask", "choice", "decide", "judge", "noul", "rate", "score", "system_one"]


class Answer:
    """One answer's keys, as attributes."""

    def __init__(self, values: JsonObject) -> None:
        self._values = values
        vars(self).update(values)
        if "noul" in values:
            self.probability = values["noul"]
        if isinstance(values.get("legend"), dict):
            self.levels = list(values["legend"].values())

    def to_dict(self) -> JsonObject:
        return self._values


class Response:
    def __init__(self, values: JsonObject) -> None:
        self._values = values
        self.model = values.get("model")
        self.usage = values.get("usage")
        self.answers = {name: Answer(answer) for name, answer in values["answers"].items()}

    def __getitem__(self, name: str) -> Answer:
        return self.answers[name]

    def to_dict(self) -> JsonObject:
        return self._values


def _question(*, decide: Any = None, judge: Any = None, rate: Any = None) -> JsonObject:
    from superagent.hooks.python.system_one import build_questions

    [question] = build_questions(None, decide, judge, rate).values()
    return dict(question)


def choice(instructions: Any, choices: Mapping[str, Any] | Iterable[str]) -> JsonObject:
    return _question(decide={"choices": choices, "instructions": instructions})


def noul(instructions: Any, true: Any = None, false: Any = None) -> JsonObject:
    criteria = {key: meaning for key, meaning in (("true", true), ("false", false)) if meaning is not None}
    return _question(judge={"instructions": instructions, "criteria": criteria})


def score(instructions: Any, levels: Sequence[Any]) -> JsonObject:
    return _question(rate={"levels": levels, "instructions": instructions})


async def ask(state: Any, questions: Mapping[str, Any], model: str | None = None) -> Response:
    from superagent.hooks.python.api import HookHelpers

    return Response(await HookHelpers.system_one(current_coder.get(), state, questions, model=model))


system_one = ask


async def decide(
    state: Any,
    choices: Mapping[str, Any] | Iterable[str],
    instructions: str = "Which option fits best?",
    model: str | None = None,
) -> Answer:
    response = await ask(state, {"decision": choice(instructions, choices)}, model)
    return response["decision"]


async def judge(
    state: Any, instructions: str = "Is it true?", criteria: Any = None, model: str | None = None
) -> Answer:
    """`criteria` says what yes and no mean: a mapping with `true` and `false`, or a pair."""
    if isinstance(criteria, Mapping):
        criteria = (criteria.get("true"), criteria.get("false"))
    response = await ask(state, {"judgment": noul(instructions, *(criteria or ()))}, model)
    return response["judgment"]


async def rate(
    state: Any, levels: Sequence[Any], instructions: str = "Which level fits best?", model: str | None = None
) -> Answer:
    response = await ask(state, {"rating": score(instructions, levels)}, model)
    return response["rating"]
