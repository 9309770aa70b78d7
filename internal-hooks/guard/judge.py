"""Walk a shell line, and put every command that it would run before the rules."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

import disk_rules
import secret_commands
from call import ASSIGNMENT, Call, unwrap
from programs import FILE_PROGRAMS, PLAIN_PROGRAMS
from scope import UNKNOWN, Scope, remote_scope
from shell_syntax import Command, Word, parse
from verdict import Verdict, ask, deny, strictest

# The other rules are imported where they are needed, because this runs before every tool call.

SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}
INTERPRETER = re.compile(r"python[\d.]*|node|nodejs|bun|deno|perl|ruby|php")
CODE_OPTIONS = ("-c", "-e", "-E", "-p", "-r", "--eval")
WINDOWS_SHELLS = {"pwsh", "powershell", "cmd"}
XARGS_VALUES = "-a -d -E -I -L -n -P -s -j --jobs --max-args --max-procs --delimiter --arg-file"
AWK_COMMAND = r'\bsystem\s*\(\s*"([^"]*)"'
DOWNLOADERS = {"curl", "wget"}
DECLARATIONS = {"export", "local", "declare", "readonly"}
MAX_VALUE = 65536  # Each `x=$x$x` doubles a value.
# A function that pipes itself into itself in the background: `f() { f | f & }`.
FORK_BOMB = re.compile(r"(?:^|[;\n])\s*([\w:]+)\s*\(\)\s*\{\s*\1\s*\|\s*\1\s*&")


def judge_line(line: str, project: str) -> Verdict | None:
    try:
        verdict = strictest(_judge_text(line, Scope(project, cwd=project, variables={})))
    except RecursionError:
        return ask("This command is nested too deeply for the guard to read.")
    if verdict:
        verdict.reason = verdict.reason.replace(UNKNOWN, "$…")
    return verdict


def _judge_text(text: str, scope: Scope, stdin: Sequence[str] = ()) -> Iterator[Verdict]:
    if FORK_BOMB.search(text):
        yield deny("This is a fork bomb.")
    yield from _judge_commands(parse(text), scope, stdin)


def _judge_commands(
    commands: list[Command], scope: Scope, inherited_stdin: Sequence[str] = ()
) -> Iterator[Verdict]:
    upstream: list[Call] = []
    piped_text: list[str] = []
    for command in commands:
        if not command.piped:
            upstream = []
            piped_text = list(inherited_stdin)
        yield from _judge_nested(command, scope)
        words = _expand(command.words, scope)
        call = unwrap(words)
        stdin = piped_text
        if command.input:
            stdin = scope.expand(command.input)
        yield from _judge_redirects(command, call, scope)
        yield from _judge_download(call, command, upstream, scope)
        yield from _judge_call(call, stdin, scope, upstream)
        _track(words, call, command.checked, scope)
        upstream.append(call)
        piped_text = _known_output(call, stdin)


def _expand(words: list[Word], scope: Scope) -> list[str]:
    expanded = []
    for word in words:
        expanded += scope.expand(word)
    if words and [part.kind for part in words[0]] == ["variable"]:
        return expanded[0].split() + expanded[1:]  # As in `run="rm -rf"; $run x`.
    return expanded


def _judge_nested(command: Command, scope: Scope) -> Iterator[Verdict]:
    for body in [command.subshell, *command.substitutions()]:
        yield from _judge_commands(body, scope.child())


def _judge_redirects(command: Command, call: Call, scope: Scope) -> Iterator[Verdict]:
    writes = _expand(command.writes, scope)
    yield from disk_rules.judge_writes("A redirection", writes, scope)
    yield from secret_commands.judge_use("A redirection", _expand(command.reads, scope), scope)
    yield from secret_commands.judge_use("A redirection", writes, scope)
    overwritten = [path for path in _expand(command.overwrites, scope) if path != "/dev/null"]
    if not overwritten:
        return
    import file_rules

    yield from file_rules.judge_replacement("A redirection", overwritten, scope)
    if _prints_nothing(call) and not command.subshell and not command.input:
        yield from file_rules.judge_clearing(overwritten, scope)


def _prints_nothing(call: Call) -> bool:
    if call.program == "cat":
        return call.args == ["/dev/null"]
    if call.program in ("echo", "printf"):
        return not any(call.after_options())
    return call.program in ("", ":", "true")


def _judge_call(
    call: Call, stdin: list[str], scope: Scope, upstream: Sequence[Call] = ()
) -> Iterator[Verdict]:
    if call.program in ("xargs", "parallel"):
        yield from _judge_xargs(call, stdin, scope, upstream)
    elif call.program == "eval":
        yield from _judge_text(" ".join(call.args), scope)
    elif call.program in SHELLS:
        yield from _judge_shell(call, stdin, scope)
    elif call.program in WINDOWS_SHELLS:
        words = [word for word in call.after_options("-ExecutionPolicy") if word.lower() != "/c"]
        yield from _judge_text(" ".join(words), scope.child())
    else:
        yield from _judge_program(call, stdin, scope)
        yield from secret_commands.judge(call, scope)
        if INTERPRETER.fullmatch(call.program):
            yield from _judge_code(call, stdin, scope)
        if call.program in ("awk", "gawk"):
            for line in re.findall(AWK_COMMAND, " ".join(call.args)):
                yield from _judge_text(line, scope.child())
        if call.program == "find":
            for action in _find_actions(call):
                yield from _judge_call(action, [], scope)


def _judge_program(call: Call, stdin: list[str], scope: Scope) -> Iterator[Verdict]:
    if call.program == "git":
        import git_rules

        yield from git_rules.judge(call, scope)
        for line in git_rules.shell_lines(call):
            yield from _judge_text(line, scope.child())
        return
    # Before the check for a dry run: on macOS, `rm -rf ~ --help` deletes first and complains later.
    if call.program in FILE_PROGRAMS:
        import file_rules

        yield from file_rules.judge(call, scope)
    if call.is_rehearsal():
        return
    yield from disk_rules.judge(call, scope)
    if call.program and call.program not in PLAIN_PROGRAMS:
        yield from _judge_tool(call, stdin, scope)


def _judge_tool(call: Call, stdin: list[str], scope: Scope) -> Iterator[Verdict]:
    import http_rules
    import inner_commands
    import query_rules
    import tool_rules

    call = tool_rules.canonical(call)
    yield from tool_rules.judge(call)
    yield from query_rules.judge(call, stdin)
    yield from http_rules.judge(call, stdin)
    words = inner_commands.local_command(call)
    if words:
        yield from _judge_call(unwrap(words), stdin, scope)
    for line in inner_commands.remote_lines(call):
        yield from _judge_text(line, remote_scope(), stdin)


def _judge_code(call: Call, stdin: list[str], scope: Scope) -> Iterator[Verdict]:
    sources = call.values(*CODE_OPTIONS) + stdin
    if call.program == "deno" and call.args[:1] == ["eval"]:
        sources += call.args[1:]
    if not sources:
        return
    import code_rules

    source = "\n".join(sources)
    yield from secret_commands.judge_code(call.program, source, scope)
    code = code_rules.Code(source)
    yield from code_rules.judge(call.program, code, scope)
    for line in code_rules.shell_lines(call.program, code):
        yield from _judge_text(line, scope.child())


def _judge_shell(call: Call, stdin: list[str], scope: Scope) -> Iterator[Verdict]:
    inner = scope.child()
    scripts = []
    script_stdin = []
    if call.has("-c", "--command"):
        operands = call.operands("-o")
        if call.program == "su":
            operands = call.values("-c", "--command")
        scripts = operands[:1]
        script_stdin = stdin
        for position, value in enumerate(operands[1:]):
            inner.variables[str(position)] = [value]
    elif _runs_stdin(call):
        scripts = stdin
    for script in scripts:
        yield from _judge_text(script, inner, script_stdin)


def _judge_xargs(call: Call, stdin: list[str], scope: Scope, upstream: Sequence[Call]) -> Iterator[Verdict]:
    words = call.after_options(XARGS_VALUES)
    items = " ".join(stdin).split()
    if ":::" in words:  # GNU parallel takes its items here.
        items = words[words.index(":::") + 1 :]
        words = words[: words.index(":::")]
    if not words:
        return
    if not items:
        import file_rules

        source = next(iter(upstream), Call([]))
        yield from file_rules.judge_piped_removal(unwrap(words), source, scope)
        items = [UNKNOWN]
    own_options = Call([call.program, *call.args[: call.args.index(words[0])]])
    for placeholder in own_options.values("-I"):
        words = [word.replace(placeholder, items[0]) for word in words]
    yield from _judge_call(unwrap([*words, *items]), [], scope)


def _find_actions(call: Call) -> Iterator[Call]:
    """Yield the commands after -exec, given the file name that -name looks for."""
    names = call.values("-name", "-iname")
    if not names or "!" in call.args or "-not" in call.args:
        names = [UNKNOWN]
    found = f"{UNKNOWN}found/{names[0]}"
    args = iter(call.args)
    for arg in args:
        if arg not in ("-exec", "-execdir", "-ok"):
            continue
        words = []
        for word in args:
            if word in (";", "+"):
                break
            words.append(word.replace("{}", found))
        yield unwrap(words)


def _runs_stdin(call: Call) -> bool:
    if call.program in SHELLS:
        return call.has("-s") or call.operands("-o")[:1] in ([], ["-"], ["/dev/stdin"])
    return bool(INTERPRETER.fullmatch(call.program)) and call.args[:1] in ([], ["-"])


def _judge_download(call: Call, command: Command, upstream: list[Call], scope: Scope) -> Iterator[Verdict]:
    feeding = []
    if _runs_stdin(call):
        feeding += upstream
    runs_text = call.program in {*SHELLS, "eval", "source", "."}
    # Only where the substitution is the code itself, not an argument of a script.
    if runs_text and call.operands("-o")[:1] in ([], [UNKNOWN]):
        for body in command.substitutions():
            feeding += [unwrap(_expand(inner.words, scope)) for inner in body]
    if any(source.program in DOWNLOADERS for source in feeding):
        yield deny(f"{call.program} would run a download unread. Save it and read it first.")
    elif any(source.program == "base64" for source in feeding):
        yield ask(f"{call.program} would run encoded text, which the guard cannot read.")


def _known_output(call: Call, stdin: list[str]) -> list[str]:
    if call.program in ("echo", "printf"):
        return [" ".join(call.after_options()).replace("\\n", "\n")]
    if call.program == "tee" or (call.program == "cat" and not call.args):
        return stdin
    return []


def _track(words: list[str], call: Call, checked: bool, scope: Scope) -> None:
    """Follow changes of folder and variables, which decide what later paths mean."""
    if call.program in ("cd", "pushd"):
        scope.cwd = _folder_after_cd(call, checked, scope)
    elif call.program == "popd":
        scope.cwd = scope.project
    elif call.program == "for" and call.args[1:2] == ["in"]:
        scope.variables[call.args[0]] = call.args[2:] or [UNKNOWN]
    elif not call.program or call.program in DECLARATIONS:
        for word in filter(ASSIGNMENT.match, words):
            name, _, value = word.partition("=")
            if len(value) >= MAX_VALUE:
                value = UNKNOWN
            scope.variables[name] = [value]


def _folder_after_cd(call: Call, checked: bool, scope: Scope) -> str:
    targets = call.operands() or [os.path.expanduser("~")]
    folder = scope.path(targets[0])
    may_fail_unnoticed = not checked and not os.path.isdir(folder)
    if targets[0] == "-" or may_fail_unnoticed:
        return scope.path(UNKNOWN)
    return folder
