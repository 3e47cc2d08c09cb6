import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser import page  # noqa: F401
from tests.serving.servers import FILES, IMAGES, MAX_BYTES, serve
from tests.serving.test_unfamiliar import NOISE
from tests.support import CLASSES, encode

pytestmark = pytest.mark.slow

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const drop = new DragEvent("drop", {dataTransfer, bubbles: true});
  document.querySelector("label").dispatchEvent(drop);
}"""
DROP_LINK = """() => {
  const dataTransfer = new DataTransfer();
  dataTransfer.setData("text/plain", "photos.example/cat.jpg");
  document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""


def test_an_image_that_is_dropped_or_chosen_gets_its_answer(page, server, expected):  # noqa: F811
    labels = expected["label"].astype(str)
    page.goto(server.rest)
    newest = page.locator("article").first

    page.evaluate(DROP, ["<b>first</b>.png", list(FILES[0])])
    expect(newest.locator("h2")).to_have_text(labels[0], timeout=60_000)
    expect(newest.locator("small")).to_have_text("<b>first</b>.png · version 1")
    expect(newest.locator("li")).to_have_count(len(CLASSES))
    expect(newest.locator("output").first).to_have_text(f"{expected['confidence'][0]:.1%}")

    scan = {"name": "scan.tiff", "mimeType": "image/tiff", "buffer": encode(IMAGES[-1], "TIFF")}
    page.set_input_files("input", scan)
    expect(newest.locator("h2")).to_have_text(labels[-1])
    assert page.problems == []

    page.evaluate(DROP, ["notes.txt", list(b"hello")])
    expect(newest.locator("h2")).to_have_text("No answer: not an image")
    page.evaluate(DROP, ["cut.webp", list(encode(NOISE[0], "WEBP")[:-30])])
    expect(newest.locator("h2")).to_contain_text("cut-off")
    page.evaluate(DROP, ["drawing.svg", list(b"<svg></svg>")])
    expect(newest.locator("h2")).to_contain_text("SVG files are not read")
    page.evaluate(DROP, ["huge.png", list(encode(np.zeros((16_000, 16_000), bool)))])
    expect(newest.locator("h2")).to_contain_text("larger than 250 megapixels")
    page.set_input_files("input", scan | {"buffer": bytes(MAX_BYTES + 1)})
    expect(newest.locator("h2")).to_have_text("No answer: larger than 2 MB")


def test_an_unfamiliar_image_is_marked_and_every_drop_shows(page, server):  # noqa: F811
    page.set_viewport_size({"width": 390, "height": 400})
    page.goto(server.rest)
    for file in *FILES, encode(NOISE[0]):
        page.evaluate(DROP, ["image.png", list(file)])
    expect(page.locator(".answered")).to_have_count(len(FILES) + 1, timeout=60_000)
    cautions = page.get_by_text("Do not trust")
    expect(cautions.first).to_be_visible()
    expect(cautions.last).to_be_hidden()

    page.locator("article").last.scroll_into_view_if_needed()
    page.evaluate(DROP_LINK)
    expect(page.get_by_text("this is a link or text")).to_be_in_viewport()


@pytest.fixture
def stoppable(published):
    """A server, and what stops it. It must start before `page` runs an event loop."""
    with ExitStack() as running:
        yield running.enter_context(serve(published.result.model_dir.parent)), running.close


def test_a_stopped_and_a_hung_server_are_not_blamed_on_the_file(stoppable, page):  # noqa: F811
    server, stop = stoppable
    page.clock.install()
    page.goto(server.rest)
    stop()
    newest = page.locator("article h2").first
    page.evaluate(DROP, ["first.png", list(FILES[0])])
    expect(newest).to_contain_text("the server cannot be reached")

    with socket.create_server(("127.0.0.1", urlsplit(server.rest).port)):  # It never replies.
        with page.expect_request("**/try"):
            page.evaluate(DROP, ["second.png", list(FILES[0])])
        page.clock.fast_forward(20_000)
        expect(newest).to_have_text("…")
        page.clock.fast_forward(11_000)
        expect(newest).to_contain_text("the server did not reply in 30 seconds")
