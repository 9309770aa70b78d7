"""Images from read_file. The contract suite follows them to the server."""

import pytest

from superagent.core.images import MAX_IMAGE_BYTES
from tests.support.model_server import call
from tests.support.session import active_hook, enter, handler, says

PNG = b"\x89PNG\r\n\x1a\n"


async def read(app, data):
    (app.project.root / "file").write_bytes(data)
    return await app.agent.pipeline.call("read_file", {"file_path": "file"})


@pytest.mark.parametrize(
    ("data", "media_types"),
    [
        (PNG, ["image/png"]),
        (b"\xff\xd8\xff\xe1", ["image/jpeg"]),
        (b"GIF89a\x01", ["image/gif"]),
        (b"RIFF\n\0\0\0WEBPVP8 ", ["image/webp"]),
        (b"RIFF\n\0\0\0WAVEfmt ", []),
        (b"<svg/>", []),
    ],
)
async def test_the_content_tells_the_type(start, data, media_types):
    assert [image.media_type for image in (await read(await start(), data)).images] == media_types


async def test_an_image_past_the_limit_is_refused(start):
    app = await start()
    assert (await read(app, PNG.ljust(MAX_IMAGE_BYTES))).images
    result = await read(app, PNG.ljust(MAX_IMAGE_BYTES + 1))
    assert result.is_error and "Use a smaller copy" in result.text


async def test_a_handler_that_replaces_the_result_withholds_the_image(start, project):
    active_hook(project, "hide", handler("post_tool", says({"result": "Withheld."}), rewrites=True))
    result = await read(await start(), PNG)
    assert (result.text, result.images) == ("Withheld.", ())


async def test_a_large_image_does_not_count_as_a_full_context(start, model_server, project, console):
    (project.root / "a.png").write_bytes(PNG.ljust(900_000))
    model_server.strict_roles = False
    model_server.script(call("read_file", file_path="a.png"))
    await enter(await start(model_server), "Look")
    assert len(model_server.requests) == 2 and "image_url" in str(model_server.requests[-1])
