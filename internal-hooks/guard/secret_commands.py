"""Rules for shell commands that name a secret file."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Iterator

from call import Call, git_subcommand
from scope import Glob, Scope
from secret_files import secret_kind, secrets_matching
from verdict import Verdict, ask, deny

MAX_GLOB_MATCHES = 2000

# Programs that use a file's name but never show its content.
NAME_ONLY = re.compile(
    r"ls|stat|test|\[\[?|echo|printf|touch|mkdir|chmod|chown|find|fd|tree|du|wc|file|cd|pushd|for"
    r"|case|basename|dirname|realpath|readlink|which|ssh-add|ssh-keygen|ssh-copy-id|virtualenv|venv"
    r"|export|local|declare|readonly|sha\d*sum|md5sum"
)
GIT_READERS = {"add", "show", "diff", "blame", "cat-file", "grep"}
SEARCHERS = {"grep", "egrep", "fgrep", "rg", "ag"}
SEARCH_VALUES = "-e --regexp -f -A -B -C -m -g --glob -t --type --include --exclude --exclude-dir"
# Programs whose first operand is a script, and their options that take a value.
SCRIPTED = {"sed": "-e -f --expression", "awk": "-F -v -f", "jq": "", "yq": ""}
# Options whose value is a message, a filter, or a file that is used without being shown.
UNSHOWN_VALUES = (
    "-m --message --title --body --exclude --ignore --ignore-pattern --env-file --key --kubeconfig"
)
OWN_UNSHOWN_VALUES = {"ssh": "-i", "scp": "-i", "sftp": "-i", "dotenv": "-e -f", "zip": "-x"}


def judge(call: Call, scope: Scope) -> Iterator[Verdict]:
    if NAME_ONLY.fullmatch(call.program) or call.args[:2] == ["-m", "venv"]:
        return
    if call.program in ("source", ".", "rm"):
        effect = "loads"
        if call.program == "rm":
            effect = "deletes"
        for name, kind in _secrets(call.operands(), scope):
            yield ask(f"`{call.program}` {effect} {name}, which is secret ({kind}).")
    elif call.program == "git":
        yield from judge_use("git", _git_files(git_subcommand(call)), scope)
    elif call.program in SEARCHERS:
        yield from _judge_search(call, scope)
    elif call.program in SCRIPTED:
        files = call.operands(SCRIPTED[call.program])
        if call.program in ("jq", "yq") or not call.has("-e", "-f", "--expression"):
            files = files[1:]  # The first operand is the script.
        yield from judge_use(call.program, files, scope)
    else:
        yield from judge_use(call.program, _files(call, scope), scope)


def judge_use(actor: str, arguments: list[str], scope: Scope) -> Iterator[Verdict]:
    for name, kind in _secrets(arguments, scope):
        yield deny(f"{actor} would touch {name}, which is secret ({kind}).")


def judge_code(program: str, code: str, scope: Scope) -> Iterator[Verdict]:
    strings = re.findall(r"""['"]([^'"\s]+)['"]""", code)
    for name, kind in _secrets([os.path.expanduser(string) for string in strings], scope):
        yield ask(f"This {program} code names {name}, which is secret ({kind}).")


def _secrets(arguments: list[str], scope: Scope) -> Iterator[tuple[str, str]]:
    """Yield the name and the kind of each secret file among the arguments."""
    for argument in arguments:
        for name, path in _named_paths(argument, scope):
            kind = secret_kind(path)
            if kind:
                yield name, kind


def _named_paths(argument: str, scope: Scope) -> list[tuple[str, str]]:
    if not argument:
        return []
    if not isinstance(argument, Glob):
        return [(argument, scope.path(argument))]
    pattern = os.path.join(glob.escape(scope.cwd), argument)
    matches = sorted(itertools.islice(glob.iglob(pattern), MAX_GLOB_MATCHES))
    return [(os.path.basename(path), path) for path in matches]


def _files(call: Call, scope: Scope) -> list[str]:
    own_values = OWN_UNSHOWN_VALUES.get(call.program, "")
    operands = call.operands(f"{UNSHOWN_VALUES} {own_values}")
    creates_copy = call.program == "cp" and operands and not os.path.lexists(scope.path(operands[-1]))
    if creates_copy or (call.keeps_existing_files() and not call.has("-t", "--target-directory")):
        return operands[:-1]  # `cp .env.example .env` shows nothing and loses nothing.
    files = [operand for operand in operands if "://" not in operand]
    if call.program in ("dd", "curl"):  # As in `if=FILE` and `-F field=@FILE`.
        return [re.split("[=@]", file)[-1] for file in files]
    return files


def _git_files(git: Call) -> list[str]:
    shows_patches = git.program == "log" and git.has("-p", "--patch")
    if git.program not in GIT_READERS and not shows_patches:
        return []
    operands = git.operands("-e -S -G --grep")
    if git.program == "grep" and not git.has("-e"):
        operands = operands[1:]  # The first operand is the pattern.
    paths = [operand for operand in operands if not operand.startswith((":!", ":^", ":(exclude"))]
    return [path.partition(":")[2] or path for path in paths]  # As in `HEAD:.env`.


def _judge_search(call: Call, scope: Scope) -> Iterator[Verdict]:
    if call.has(
        "-l", "-q", "-c", "--files-with-matches", "--quiet", "--count", "--files", valued=SEARCH_VALUES
    ):
        return
    files = call.operands(SEARCH_VALUES)
    patterns = call.values("-e", "--regexp")
    if not patterns and not call.has("-f", valued=SEARCH_VALUES):
        patterns = files[:1]
        files = files[1:]
    yield from judge_use(call.program, files, scope)
    # Unlike rg and ag, a recursive grep reads hidden and ignored files.
    recursive = call.program.endswith("grep") and call.has("-r", "-R", "--recursive", valued=SEARCH_VALUES)
    if recursive and not call.has("--include", "--exclude"):
        for folder in files or ["."]:
            for found in secrets_matching("|".join(patterns), scope.path(folder)):
                name = os.path.basename(found)
                yield ask(f"This search may print lines of {name}. Add --exclude={name}.")
