"""The cost of a tool step as a bar chart in SVG."""

from collections.abc import Mapping
from html import escape

from benchmark.lab import AGENTS, OURS
from benchmark.report import amount
from benchmark.scenarios import Figure
from benchmark.targets import STEPS, Target

WIDTH, MARGIN, BARS_LEFT, LONGEST_BAR, LINE = 720, 16, 120, 510, 20
OUR_COLOUR, PEER_COLOUR = "#0b6bcb", "#a3abb5"
TITLE = "Time of one tool step, with its hooks (median; shorter is better)"


def chartable(target: Target) -> bool:
    return target in STEPS and bool(target.peers)


def chart(medians: Mapping[Figure, float]) -> str:
    groups = {
        target.title: bars
        for target in filter(chartable, STEPS)
        if (
            bars := {
                each.agent: medians[each] for each in (target.ours, *target.peer_figures) if each in medians
            }
        )
    }
    longest = max((value for bars in groups.values() for value in bars.values()), default=1)
    y = MARGIN + LINE
    shapes = [_text(MARGIN, y, TITLE, 'font-size="16" font-weight="bold"')]
    for title, bars in groups.items():
        y += LINE + LINE // 2
        shapes.append(_text(MARGIN, y, title, 'font-weight="bold"'))
        for agent, value in bars.items():
            y += LINE
            length = max(1, round(value / longest * LONGEST_BAR))
            colour = OUR_COLOUR if agent == OURS.name else PEER_COLOUR
            shapes += [
                _text(BARS_LEFT - 8, y, AGENTS[agent].title, 'text-anchor="end"'),
                f'<rect x="{BARS_LEFT}" y="{y - 12}" width="{length}" height="15" fill="{colour}"/>',
                _text(BARS_LEFT + length + 6, y, amount(value, "ms")),
            ]
    size = f'width="{WIDTH}" height="{y + MARGIN}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join(
        [opening, f"<title>{TITLE}</title>", f'<rect {size} fill="white"/>', *shapes, "</svg>\n"]
    )


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(text)}</text>'
