import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser import page  # noqa: F401
from tests.serving.servers import FILES, IMAGES
from tests.support import CLASSES, encode

pytestmark = pytest.mark.slow

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  const drop = new DragEvent("drop", {dataTransfer, bubbles: true});
  document.querySelector("label").dispatchEvent(drop);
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
    page.evaluate(DROP, ["huge.png", list(encode(np.zeros((16_000, 16_000), bool)))])
    expect(newest.locator("h2")).to_contain_text("larger than 250 megapixels")
