"""Makes the image parts that a prompt or a tool's result can carry."""

import base64
import re
from pathlib import Path

from superagent.core.errors import SuperagentError
from superagent.core.messages import Image

MAX_IMAGE_BYTES = 3_750_000  # As base64 that is 5 MB, the lowest limit among the large providers.

_SIGNATURE_BYTES = 12
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}


def image_from_bytes(data: bytes, name: str) -> Image | None:
    """Return the image, or None if the data is no PNG, JPEG, GIF or WebP. One that is too large raises.

    The content decides the type, since servers refuse an image whose stated type is wrong.
    """
    media_type = _media_type(data)
    if not media_type:
        return None
    if len(data) > MAX_IMAGE_BYTES:
        raise SuperagentError(
            f"{name} is an image of over {MAX_IMAGE_BYTES / 1e6:g} MB, which models refuse. "
            "Use a smaller copy."
        )
    return Image(media_type, base64.b64encode(data).decode())


def image_from_file(path: Path, name: str) -> Image | None:
    """Like `image_from_bytes`, for a regular file. Of any other file it reads only the first bytes."""
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
        if not _media_type(start):
            return None
        return image_from_bytes(start + file.read(MAX_IMAGE_BYTES), name)


def _media_type(data: bytes) -> str:
    for media_type, signature in _SIGNATURES.items():
        if signature.match(data):
            return media_type
    return ""
