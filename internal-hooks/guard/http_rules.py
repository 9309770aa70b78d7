"""Rules for HTTP requests that delete something."""

from __future__ import annotations

import re
from collections.abc import Iterator

from call import Call
from query_rules import judge_sql
from verdict import Verdict, ask

METHOD_OPTIONS = ("-X", "--request", "--method", "--http-method", "-Method")
METHOD_FIRST_CLIENTS = {"http", "https", "xh", "xhs", "httpie", "curlie"}
CLIENTS = {"curl", "wget", *METHOD_FIRST_CLIENTS}
BODY_OPTIONS = ("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "--post-data")
# The last part of a path that deletes when it is posted to.
DELETING_PATH = r"""(?xi)
    [/.:] (?: _delete_by_query | _close | (?: batch | bulk | do )? [-_]? delete (?! d ) [-\w]* | destroy
            | purge [-\w]* | flushall | flushdb | truncate | wipe | drop | remove | clear | terminate
            | revoke | deactivate | cancel | void | refunds? | doWipeOutWorkspace )
    /? (?: \? | $ )
    | /purge/
"""
# An action that is named in a query string or a form.
DELETING_ACTION = r"(?i)(^|[?&])(action|op|cmd|command)=(delete|destroy|purge|terminate|drop)"
# A query in a form or in JSON.
QUERY_FIELD = r'''(?s)^(?:q|query)=(.*)|"(?:query|sql|statement|stmt)"\s*:\s*"([^"]*)"'''
DELETING_BODY = r"""(?xs)
    \b mutation \b [^{]* \{ \s* \w* (?: [dD]elete | [dD]estroy )
    | ^ \s* \{ \s* "delete" \s* : | <delete>
"""


def judge(call: Call, stdin: list[str]) -> Iterator[Verdict]:
    method = _method(call)
    if method in ("DELETE", "PURGE"):
        yield ask(f"{call.program} sends an HTTP {method} request.")
    elif call.program in CLIENTS:
        yield from _judge_post(call, method, stdin)
    elif call.args[:1] == ["api"] and any(re.search(DELETING_BODY, arg) for arg in call.args):
        yield ask("This request asks the server to delete something.")


def _method(call: Call) -> str:
    methods = call.values(*METHOD_OPTIONS)
    if call.program in METHOD_FIRST_CLIENTS:
        operands = call.operands("-a --auth -A --auth-type --session --verify -o --output")
        methods += [operand for operand in operands[:1] if operand.isalpha()]
    if call.program == "az":
        methods += call.values("-m")
    for header in call.values("-H", "--header"):
        name, _, value = header.partition(":")
        if name.lower() == "x-http-method-override":
            methods.append(value.strip())
    if not methods:
        return ""
    return methods[-1].upper()


def _judge_post(call: Call, method: str, stdin: list[str]) -> Iterator[Verdict]:
    bodies = call.values(*BODY_OPTIONS)
    if "@-" in bodies:
        bodies += stdin
    is_read = method in ("GET", "HEAD") or call.has("-G", "--get") or not (method or bodies)
    for arg in call.args:
        # In a GET this is a filter, except in administration APIs such as Solr's.
        if re.search(DELETING_ACTION, arg) and (not is_read or "/admin/" in arg):
            yield ask("This request asks the server to delete something.")
    if is_read:
        return
    addresses = [operand for operand in call.operands() if operand not in bodies]
    deleting_path = any(re.search(DELETING_PATH, address) for address in addresses)
    if deleting_path or any(re.search(DELETING_BODY, body) for body in bodies):
        yield ask("This request asks the server to delete something.")
    for body in bodies:
        yield from judge_sql(body)
        for in_form, in_json in re.findall(QUERY_FIELD, body):
            yield from judge_sql(in_form or in_json)
