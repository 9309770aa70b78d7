"""Finds out whether Superagent's own model answers. It asks for the list of models, which costs nothing."""

import httpx2

from superagent.core.environment import Environment
from superagent.core.errors import SuperagentError
from superagent.export.doctor.finding import Finding
from superagent.model.providers import ModelChoice, missing_key_variable
from superagent.system.http import make_client

SUBJECT = "Model"
WAIT_SECONDS = 10
_REFUSALS = (401, 403)


async def check_model(choice: ModelChoice | None, env: Environment) -> Finding:
    if choice is None:
        text = "None is set up. Only Superagent's own agent needs one."
        return Finding(SUBJECT, "note", text, "Run superagent, and type a prompt.")
    variable = missing_key_variable(choice)
    if variable:
        return Finding(SUBJECT, "problem", f"{choice} has no key.", f"Set {variable}.")
    try:
        response = await _list_models(choice, env)
    except (httpx2.HTTPError, httpx2.InvalidURL, SuperagentError) as error:
        cause = f"The server of {choice} cannot be reached: {str(error) or type(error).__name__}"
        return Finding(SUBJECT, "problem", cause, "Start it, or check its address and your proxy.")

    status = response.status_code
    if status in _REFUSALS:
        place = "its key"
        if choice.preset and choice.preset.key_variable:
            place = choice.preset.key_variable
        return Finding(SUBJECT, "problem", f"{choice} refuses the key (HTTP {status}).", f"Check {place}.")
    if status >= 500:
        return Finding(
            SUBJECT, "problem", f"The server of {choice} fails (HTTP {status}).", "Try again later."
        )
    if choice.name in _model_names(response):
        return Finding(SUBJECT, "ok", f"{choice} is served.")
    # Many servers have no list, or take names that are not on it.
    text = f"The server of {choice} answers, but it does not list this model."
    return Finding(SUBJECT, "note", text, 'To try it: superagent -p "Say hello"')


async def _list_models(choice: ModelChoice, env: Environment) -> httpx2.Response:
    headers = {}
    if choice.api_key:
        headers["Authorization"] = f"Bearer {choice.api_key}"
    if choice.provider == "anthropic":
        headers |= {"x-api-key": choice.api_key, "anthropic-version": "2023-06-01"}
    path, separator, query = choice.base_url.partition("?")
    url = f"{path.rstrip('/')}/models{separator}{query}"
    async with make_client(url, env, timeout=WAIT_SECONDS, headers=headers) as client:
        return await client.get(url)


def _model_names(response: httpx2.Response) -> set[str]:
    try:
        listed = [str(model["id"]) for model in response.json()["data"]]
    except (ValueError, LookupError, TypeError):
        return set()
    return {name.removeprefix("models/").removesuffix(":latest") for name in listed}.union(listed)
