"""`superagent doctor`: is everything that guards this project really in force?"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from superagent.cli.exit_codes import FAILED
from superagent.cli.options import Options

if TYPE_CHECKING:
    from superagent.export.doctor.finding import Finding

_LABELS = {"ok": ("ok", "green"), "note": ("-", None), "problem": ("PROBLEM", "red")}
_LABEL_WIDTH = 9
_SUBJECT_WIDTH = 13


@click.command()
@click.pass_obj
def doctor(options: Options) -> None:
    """Check the guards in each agent, the model, the host and the sandbox.

    It sends a harmless probe through each exported entry. The exit code is 1 if there is a problem.
    """
    from superagent.cli.running import run_async

    click.get_current_context().exit(run_async(_report(options)))


async def _report(options: Options) -> int:
    from superagent.authoring.checkup import check_up
    from superagent.core.text import count

    project = options.project()
    click.echo(f"Checking {click.format_filename(project.root)}\n")
    problems = 0
    async for finding in check_up(project, options.provider, options.model, options.base_url):
        _show(finding)
        if finding.state == "problem":
            problems += 1
    if problems:
        click.echo(f"\n{count(problems, 'problem')} found.")
        return FAILED
    click.echo("\nNo problem found.")
    return 0


def _show(finding: Finding) -> None:
    from superagent.core.text import clean
    from superagent.ui.sanitize import strip_controls

    label, color = _LABELS[finding.state]
    lines = strip_controls(clean(finding.text)).splitlines()
    if finding.fix:
        lines.append(strip_controls(clean(finding.fix)))
    indent = "\n" + " " * (_LABEL_WIDTH + _SUBJECT_WIDTH)
    styled_label = click.style(label.ljust(_LABEL_WIDTH), fg=color)
    click.echo(f"{styled_label}{finding.subject.ljust(_SUBJECT_WIDTH)}{indent.join(lines)}")
