"""A client for System One endpoints, which answer typed questions with probabilities."""

import asyncio
import os
from collections.abc import Mapping
from typing import Any

import httpx2

from superagent.core.host import SystemOne
from superagent.core.text import JsonObject, one_line
from superagent.hooks.python.api import SystemOneError

DEFAULT_BASE = "http://127.0.0.1:8000"
DEFAULT_MODEL = "von-latest"
TIMEOUT_SECONDS = 30
RETRIES = 2
FIRST_WAIT_SECONDS = 0.5


def questions_of(questions: Mapping[str, Any] | None, decide: Any, judge: Any, rate: Any) -> JsonObject:
    if sum(form is not None for form in (questions, decide, judge, rate)) != 1:
        raise ValueError("Give exactly one of questions, decide, judge and rate.")
    if questions is not None:
        return {name: _noul(each) if isinstance(each, str) else each for name, each in questions.items()}
    if judge is not None:
        return {"judgment": _noul(judge)}
    if decide is not None:
        choices, instructions = _parts(decide, "choices", "Which option fits best?")
        criteria = dict(choices) if isinstance(choices, Mapping) else {str(each): None for each in choices}
        return {"decision": {"type": "choice", "instructions": instructions, "criteria": criteria}}
    levels, instructions = _parts(rate, "levels", "Which level fits best?")
    if not 2 <= len(levels) <= 10:
        raise ValueError(f"rate takes 2 to 10 levels, not {len(levels)}.")
    return {"rating": {"type": "score", "instructions": instructions, "criteria": list(map(str, levels))}}


def _noul(judge: Any) -> JsonObject:
    if isinstance(judge, str):
        return {"type": "noul", "instructions": judge}
    # In Python the two keys are easily written as True and False.
    criteria = {str(key).lower(): meaning for key, meaning in (judge.get("criteria") or {}).items()}
    return {"type": "noul", "instructions": judge["instructions"]} | (
        {"criteria": criteria} if criteria else {}
    )


def _parts(form: Any, key: str, default_instructions: str) -> tuple[Any, Any]:
    if isinstance(form, str):
        raise ValueError(f"Give the {key} as a list, or as {{'{key}': […], 'instructions': …}}.")
    if isinstance(form, Mapping) and key in form:
        return form[key], form.get("instructions", default_instructions)
    return form, default_instructions


async def ask(settings: SystemOne, state: Any, questions: JsonObject, model: str | None) -> JsonObject:
    users_base = settings.flag or os.environ.get("SYSTEM_ONE_API_BASE")
    base = users_base or settings.project_base or DEFAULT_BASE
    key = os.environ.get("SYSTEM_ONE_API_KEY") if users_base or not settings.project_base else None
    url = base.rstrip("/").removesuffix("/systemone").removesuffix("/v1") + "/v1/systemone"
    model = model or os.environ.get("SYSTEM_ONE_MODEL") or settings.project_model or DEFAULT_MODEL
    response = await _post(url, {"state": state, "model": model, "questions": questions}, key)
    try:
        verdicts: JsonObject = response.json()
        for name in questions:
            if (answer := verdicts["answers"][name])["type"] == "noul":
                answer["yes"] = answer["noul"] >= 0.5
    except (ValueError, LookupError, TypeError):
        raise SystemOneError(f"{url} did not answer every question: {one_line(response.text)}") from None
    return verdicts


async def _post(url: str, body: JsonObject, key: str | None) -> httpx2.Response:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS, headers=headers) as client:
        for attempt in range(RETRIES + 1):
            await asyncio.sleep(FIRST_WAIT_SECONDS * attempt)
            try:
                response = await client.post(url, json=body)
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                cause = str(error) or type(error).__name__
                failure = SystemOneError(f"{url} cannot be reached ({cause}). Start it, or set --system-one.")
                continue
            if response.is_success:
                return response
            status = response.status_code
            failure = SystemOneError(f"{url} answered {status}: {one_line(response.text, 300)}", status)
            if status != 429 and status < 500:
                break
    raise failure
