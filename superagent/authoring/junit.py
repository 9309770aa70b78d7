"""Writes test results as JUnit XML, which CI services read."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from superagent.authoring.testing import CaseResult
from superagent.core.errors import SuperagentError

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def write_junit(path: Path, results: Sequence[CaseResult]) -> None:
    """Write one suite for each hook."""
    by_hook: dict[str, list[CaseResult]] = {}
    for result in results:
        by_hook.setdefault(result.hook, []).append(result)

    root = ElementTree.Element("testsuites", _counts(results))
    for hook, hook_results in by_hook.items():
        suite = ElementTree.SubElement(root, "testsuite", _counts(hook_results), name=_xml_text(hook))
        for result in hook_results:
            _add_case(suite, result)
    ElementTree.indent(root)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")
    except OSError as error:
        raise SuperagentError(
            f"--junit: {path} cannot be written: {error.strerror}. Name another file."
        ) from None


def _add_case(suite: ElementTree.Element, result: CaseResult) -> None:
    attributes = {
        "classname": _xml_text(result.hook),
        "name": _xml_text(result.case),
        "time": f"{result.seconds:.3f}",
    }
    case = ElementTree.SubElement(suite, "testcase", attributes)
    if not result.passed:
        message = _xml_text(result.message)
        failure = ElementTree.SubElement(case, "failure", message=message.partition("\n")[0])
        failure.text = message


def _counts(results: Sequence[CaseResult]) -> dict[str, str]:
    failures = [result for result in results if not result.passed]
    seconds = sum(result.seconds for result in results)
    return {
        "tests": str(len(results)),
        "failures": str(len(failures)),
        "errors": "0",
        "time": f"{seconds:.3f}",
    }


def _xml_text(text: str) -> str:
    """Replace the characters that XML cannot hold even when they are escaped."""
    return _NOT_XML.sub("\ufffd", text)
