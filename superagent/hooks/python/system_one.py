"""A client for System One endpoints, which answer typed questions with probabilities."""

import asyncio
from collections.abc import Mapping
from typing import Any

import httpx2

from superagent.core.host import SystemOne
from superagent.core.text import JsonObject, one_line
from superagent.hooks.python.errors import SystemOneError
from superagent.system.http import make_client

DEFAULT_BASE = "http://127.0.0.1:8000"
DEFAULT_MODEL = "von-latest"
TIMEOUT_SECONDS = 30
RETRIES = 2
FIRST_WAIT_SECONDS = 0.5

_YES_OR_NO = "noul"  # The protocol's name for this type of question, and for the probability of a yes.


def build_questions(questions: Mapping[str, Any] | None, decide: Any, judge: Any, rate: Any) -> JsonObject:
    """Turn the one form that a hook gave into the protocol's named questions."""
    given = [form for form in (questions, decide, judge, rate) if form is not None]
    if len(given) != 1:
        raise ValueError("Give exactly one of questions, decide, judge and rate.")
    if judge is not None:
        return {"judgment": _yes_or_no_question(judge)}
    if decide is not None:
        return {"decision": _choice_question(decide)}
    if questions is None:
        return {"rating": _score_question(rate)}

    named = {}
    for name, question in questions.items():
        if isinstance(question, str):
            named[name] = _yes_or_no_question(question)
        else:
            named[name] = question
    return named


def _yes_or_no_question(judge: Any) -> JsonObject:
    if isinstance(judge, str):
        return {"type": _YES_OR_NO, "instructions": judge}
    criteria = judge.get("criteria")
    question = {"type": _YES_OR_NO, "instructions": judge["instructions"]}
    if criteria:
        # In Python the two keys are easily written as True and False.
        question["criteria"] = {str(key).lower(): meaning for key, meaning in criteria.items()}
    return question


def _choice_question(decide: Any) -> JsonObject:
    choices, instructions = _options_and_instructions(decide, "choices", "Which option fits best?")
    if not isinstance(choices, Mapping):
        choices = {str(choice): None for choice in choices}
    return {"type": "choice", "instructions": instructions, "criteria": dict(choices)}


def _score_question(rate: Any) -> JsonObject:
    levels, instructions = _options_and_instructions(rate, "levels", "Which level fits best?")
    if not 2 <= len(levels) <= 10:
        raise ValueError(f"rate takes 2 to 10 levels, not {len(levels)}.")
    return {"type": "score", "instructions": instructions, "criteria": [str(level) for level in levels]}


def _options_and_instructions(form: Any, key: str, default_instructions: str) -> tuple[Any, Any]:
    if isinstance(form, str):
        raise ValueError(f"Give the {key} as a list, or as {{'{key}': […], 'instructions': …}}.")
    if isinstance(form, Mapping) and key in form:
        return form[key], form.get("instructions", default_instructions)
    return form, default_instructions


async def ask(
    settings: SystemOne,
    state: Any,
    questions: JsonObject,
    model: str | None,
    env: Mapping[str, str],
) -> JsonObject:
    """Ask the questions about `state`, and return the endpoint's response. Raises SystemOneError."""
    users_base = settings.flag or env.get("SYSTEM_ONE_API_BASE")
    base = users_base or settings.project_base or DEFAULT_BASE
    url = base.rstrip("/").removesuffix("/systemone").removesuffix("/v1") + "/v1/systemone"
    model = model or env.get("SYSTEM_ONE_MODEL") or settings.project_model or DEFAULT_MODEL

    headers = {}
    key = env.get("SYSTEM_ONE_API_KEY")
    project_chose_base = settings.project_base and not users_base
    if key and not project_chose_base:  # A project's files must not be able to collect the user's key.
        headers["Authorization"] = f"Bearer {key}"

    try:
        client = make_client(url, env, timeout=TIMEOUT_SECONDS, headers=headers)
    except (httpx2.InvalidURL, OSError, ValueError) as error:
        raise _unreachable(url, error) from None
    async with client:
        response = await _post(client, url, {"state": state, "model": model, "questions": questions})

    try:
        result: JsonObject = response.json()
        for name in questions:
            answer = result["answers"][name]
            if answer["type"] == _YES_OR_NO:
                answer["yes"] = answer[_YES_OR_NO] >= 0.5
    except (ValueError, LookupError, TypeError):
        raise SystemOneError(f"{url} did not answer every question: {one_line(response.text)}") from None
    return result


async def _post(client: httpx2.AsyncClient, url: str, body: JsonObject) -> httpx2.Response:
    """Post the body, and try again while the endpoint is unreachable or overloaded."""
    for attempt in range(RETRIES + 1):
        await asyncio.sleep(FIRST_WAIT_SECONDS * attempt)
        try:
            response = await client.post(url, json=body)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            failure = _unreachable(url, error)
            continue
        if response.is_success:
            return response
        status = response.status_code
        failure = SystemOneError(f"{url} answered {status}: {one_line(response.text, 300)}", status)
        if status != 429 and status < 500:
            break
    raise failure


def _unreachable(url: str, error: Exception) -> SystemOneError:
    cause = str(error) or type(error).__name__
    return SystemOneError(f"{url} cannot be reached ({cause}). Start it, or set --system-one.")
