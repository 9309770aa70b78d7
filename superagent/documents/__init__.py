"""Reads text, JSON and YAML files in the forms that editors save, within stated limits."""

from superagent.documents.checks import MAX_DEPTH, MAX_VALUES, DocumentError, as_object, is_too_deep
from superagent.documents.encodings import decode_text
from superagent.documents.files import MAX_BYTES, read_text
from superagent.documents.front_matter import split_front_matter
from superagent.documents.json_text import parse_json, read_json, read_json_object, refuse_lossy_write
from superagent.documents.yaml_text import parse_yaml, read_yaml

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "MAX_VALUES",
    "DocumentError",
    "as_object",
    "decode_text",
    "is_too_deep",
    "parse_json",
    "parse_yaml",
    "read_json",
    "read_json_object",
    "read_text",
    "read_yaml",
    "refuse_lossy_write",
    "split_front_matter",
]
