from superagent.core.console import Note, Output, Table


class RecordingConsole:
    """Records notices and questions. It is interactive once `answers` is a list."""

    def __init__(self):
        self.notices, self.questions, self.answers = [], [], None

    @property
    def interactive(self):
        return self.answers is not None

    @property
    def text(self):
        return "\n".join(
            "\n".join("  ".join(row) for row in notice.rows) if isinstance(notice, Table) else notice.text
            for notice in self.of(Note | Output | Table)
        )

    def of(self, kind):
        return [notice for notice in self.notices if isinstance(notice, kind)]

    def show(self, notice):
        self.notices.append(notice)

    async def ask(self, question, *, default="", secret=False):
        return self._answer(question)

    async def choose(self, question, choices, detail=None):
        answer = self._answer(f"{detail.text}\n{question}" if detail else question)
        assert answer is None or answer in [choice.value for choice in choices]
        return answer

    async def choose_many(self, question, choices):
        return self._answer(question)

    def tick_all(self):
        """Answer every checklist with all its choices. Returns the list that collects them."""
        shown = []

        async def choose_many(question, choices):
            shown.extend(choices)
            return [choice.value for choice in choices]

        self.choose_many = choose_many
        return shown

    def _answer(self, question):
        self.questions.append(question)
        return self.answers.pop(0) if self.interactive else None
