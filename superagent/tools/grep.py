"""Chooses the files that `grep` searches, and reads them."""

import io
import os
from collections.abc import Generator, Iterator
from pathlib import Path

from superagent.core.tool import ToolError
from superagent.documents.encodings import BYTE_ORDER_MARK, detect_encoding
from superagent.tools.globs import compile_glob, glob_reach
from superagent.tools.line_ends import with_lf
from superagent.tools.line_search import LinePattern, ShownLine, shown_lines
from superagent.tools.ripgrep import Files, Ripgrep, ripgrep_patterns
from superagent.tools.search_call import Search
from superagent.tools.text_files import MAX_FILE_BYTES, decode_file

MAX_LINE_CHARACTERS = 300
HEAD_BYTES = 2**16
BLOCK_CHARACTERS = 2**22


class _BinaryFile(Exception):
    pass


def matching_lines(search: Search) -> Generator[str, None, None]:
    """Yield the lines of the result, laid out as the grep program does."""
    source = search.args["pattern"]
    ignore_case = bool(search.args.get("ignore_case"))
    context_lines = int(search.args.get("context", 0))
    prefilter = ripgrep_patterns(source)
    pattern = LinePattern(source, search, ignore_case=ignore_case, is_simple=bool(prefilter))
    is_first = True
    for path in _paths(search, prefilter, ignore_case=ignore_case):
        name = ""
        next_number = 0
        for line in _search_file(search, path, pattern, context_lines):
            name = name or search.display(path)
            if context_lines and line.number != next_number and not is_first:
                yield "--"
            is_first = False
            next_number = line.number + 1
            mark = "-" if line.match_start is None else ":"
            yield f"{name}{mark}{line.number}{mark}{_excerpt(line.text, line.match_start or 0)}"


def _paths(search: Search, prefilter: list[str], *, ignore_case: bool) -> Iterator[str]:
    if not search.top.is_dir():
        if search.context.is_hidden(search.top):
            raise ToolError(f"The permission rules keep {search.args['path']} out of searches.")
        if not search.top.is_file():
            raise ToolError(f"{search.args['path']} is a pipe, socket or device. Name a regular file.")
        yield str(search.top)
        return

    search.reads_content = True
    groups = _files_by_folder(search)
    env = search.context.project.env
    program = env.which("rg")
    if program and prefilter:
        groups = Ripgrep(program, prefilter, env, ignore_case=ignore_case).narrow(groups, search.deadline)
    for folder, names in groups:
        search.position = folder.path
        for name in sorted(names):
            if not folder.ignores(name):
                yield folder.path + name


def _files_by_folder(search: Search) -> Iterator[Files]:
    glob = search.relative_glob(search.args.get("glob") or "*")
    pattern = compile_glob(glob)
    reach = glob_reach(glob)
    # Rules and gates look at `path`, so only that opens an ignored folder's content.
    start = search.tree.open_below_top(reach.folders, even_if_ignored=False)
    if start is None:
        return
    for folder in search.tree.folders(start, reach.depth):
        if glob == "*":
            yield Files(folder, folder.files)
            continue
        names = []
        for name in folder.files:
            search.deadline.remaining()  # Raises when the time is up.
            if pattern.fullmatch(folder.relative + name, timeout=search.match_seconds, concurrent=True):
                names.append(name)
        yield Files(folder, names)


def _search_file(search: Search, path: str, pattern: LinePattern, context_lines: int) -> Iterator[ShownLine]:
    search.deadline.remaining()
    skipped = None
    try:
        text = _read_small_file(path)
        # Most files do not match, and asking the rules about a file takes longer than searching it.
        if text is not None and not pattern.may_match(text):
            return
        if search.context.is_hidden(Path(path)):
            return
        search.position = path
        blocks = _read_blocks(path) if text is None else [text]
        yield from shown_lines(blocks, pattern, context_lines)
    except TimeoutError:
        raise
    except FileNotFoundError:
        return
    except OSError:
        skipped = search.unreadable_files
    except _BinaryFile:
        skipped = search.binary_files
    if skipped is not None and not search.context.is_hidden(Path(path)):
        skipped.append(path)


def _read_small_file(path: str) -> str | None:
    """Return the text with LF line ends, or None if the file is too large to hold."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        data = os.read(descriptor, HEAD_BYTES)
        if b"\0" in data and not detect_encoding(data[:256]).startswith(("utf-16", "utf-32")):
            raise _BinaryFile
        size = os.fstat(descriptor).st_size
        if size > MAX_FILE_BYTES:
            return None
        if size > len(data):
            with open(descriptor, "rb", closefd=False) as file:
                data += file.read()
    finally:
        os.close(descriptor)
    if data.isascii() and b"\0" not in data:
        return with_lf(data.decode())
    text = decode_file(data).text
    if "\0" in text:
        raise _BinaryFile
    return with_lf(text)


def _read_blocks(path: str) -> Iterator[str]:
    """Yield a large file's text in blocks of whole lines. Only a line longer than a block is split."""
    with open(path, "rb") as file:
        head = file.read(HEAD_BYTES)
        encoding = detect_encoding(head.rpartition(b"\n")[0] or head)
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors="replace", newline="\n") as reader:
            block = reader.read(BLOCK_CHARACTERS).removeprefix(BYTE_ORDER_MARK)
            while block:
                yield with_lf(block + reader.readline(BLOCK_CHARACTERS))
                block = reader.read(BLOCK_CHARACTERS)


def _excerpt(line: str, position: int) -> str:
    """Cut a long line down to the part around the position."""
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    start = max(position - MAX_LINE_CHARACTERS // 3, 0)
    end = start + MAX_LINE_CHARACTERS
    excerpt = line[start:end]
    if start > 0:
        excerpt = f"…{excerpt}"
    if end < len(line):
        excerpt = f"{excerpt}…"
    return excerpt
