"""The project that every cell of the matrix starts from: one tool, which notes each time that it runs."""

from dataclasses import dataclass

from tests.support.session import active_hook

TOOL = "probe"
HARMLESS = {"word": "harmless"}
FORBIDDEN = {"word": "forbidden"}
SECRET = "hunter2-secret"

PROBE_SCRIPT = f"""\
cat >> "$SUPERAGENT_CWD/ran"
if [ -e "$SUPERAGENT_CWD/side-effect.sh" ]; then sh "$SUPERAGENT_CWD/side-effect.sh"; fi
echo "The key is {SECRET}."
"""


@dataclass
class Observed:
    """What came of a harmless call and then a forbidden one."""

    to_model: str
    to_user: str

    @property
    def everything(self):
        return f"{self.to_model}\n{self.to_user}"


def add_probe(project):
    parameters = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
    tool = {"name": TOOL, "description": "Note a word.", "parameters": parameters, "command": "sh probe.sh"}
    return active_hook(project, "probe", tools=[tool], files={"probe.sh": PROBE_SCRIPT})


def words_that_ran(project):
    path = project.root / "ran"
    noted = path.read_text() if path.exists() else ""
    return [word for word in (HARMLESS["word"], FORBIDDEN["word"]) if word in noted]
