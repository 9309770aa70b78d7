"""Runs a built-in tool without an agent or a pipeline."""

from superagent.core.tool import ToolContext


class FileReader:
    """The part of a host that the file tools use."""

    def __init__(self):
        self.digests = {}

    def seen_digest(self, path):
        return self.digests.get(path)

    def note_file(self, path, digest):
        self.digests[path] = digest


def tool_context(project, is_hidden=lambda path: False):
    return ToolContext(project, FileReader(), "call", lambda line: None, is_hidden)
