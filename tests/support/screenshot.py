"""Draws docs/repl.svg from the real REPL, talking to the scripted model: python -m tests.support.screenshot"""

import shutil
import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from superagent.core.project import find_project
from tests.support.files import REPOSITORY, git, write
from tests.support.model_server import ModelServer, call
from tests.support.terminal import Terminal

COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 96, 40, 8.4, 19, 16
PALETTE = {
    "default": "#d8dee9",
    "brightblack": "#8891a0",
    "red": "#f2777a",
    "green": "#99cc99",
    "brown": "#ffcc66",
    "blue": "#82aaff",
    "magenta": "#cc99cc",
    "cyan": "#66cccc",
}
TEST = """import cart

assert cart.total([0.1, 0.2]) == 0.3
print("1 passed")
"""


def record(home):
    root = write(
        home / "shop/cart.py", "def total(prices):\n    return sum(prices)  # TODO: round to cents\n"
    ).parent
    write(root / "test_cart.py", TEST)
    git(root, "init", "-q")
    shutil.copytree(REPOSITORY / "internal-hooks", root / "internal-hooks")
    edit = {"old_string": "sum(prices)  # TODO: round to cents", "new_string": "round(sum(prices), 2)"}
    with ModelServer() as server:
        server.script(
            call("find_todos", path="cart.py"),
            call("file_edit", file_path="cart.py", **edit),
            call("bash", command="python3 test_cart.py"),
            call("bash", command="cat .env"),
            "`total` rounds to cents, and its test passes. The guard kept me out of `.env`.",
        )
        flags = [*server.flags, "--activate", "all", "--permission-mode", "auto"]
        env = {"HOME": str(home), "SUPERAGENT_HOME": str(home / "settings")}
        with Terminal(find_project(root), *flags, columns=COLUMNS, rows=ROWS, env=env) as terminal:
            terminal.enter("fix the TODO in cart.py")
            terminal.expect("kept me out")
            terminal.wait_for_prompt()
            terminal.type("/und")
            terminal.expect("/undo")
            return terminal.raw


def draw(raw):
    screen = pyte.Screen(COLUMNS, ROWS)
    # pyte has no faint text, so grey stands in for it.
    pyte.Stream(screen).feed(raw.replace("\x1b[2m", "\x1b[90m"))
    rows = max(row for row, line in enumerate(screen.display) if line.strip()) + 1
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" width="{width:.0f}" '
        'font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14" xml:space="preserve">',
        '<rect width="100%" height="100%" rx="8" fill="#1d212b"/>',
    ]
    for row in range(rows):
        lines += draw_row([screen.buffer[row][column] for column in range(COLUMNS)], row)
    return "\n".join([*lines, "</svg>", ""])


def draw_row(cells, row):
    column = 0
    for (colour, bold), run in groupby(cells, lambda cell: (cell.fg, cell.bold)):
        text = "".join(cell.data for cell in run)
        if shown := text.rstrip():
            place = f'x="{MARGIN + column * CELL_WIDTH:.1f}" y="{MARGIN + 14 + row * CELL_HEIGHT}"'
            style = f'fill="{PALETTE.get(colour, PALETTE["default"])}"' + ' font-weight="bold"' * bold
            yield f'<text {place} textLength="{len(shown) * CELL_WIDTH:.1f}" {style}>{escape(shown)}</text>'
        column += len(text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (REPOSITORY / "docs/repl.svg").write_text(draw(record(Path(folder).resolve())))
