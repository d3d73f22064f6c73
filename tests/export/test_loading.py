"""`load()`: it gets the present files, or says what is wrong with them."""

import os
import time

import pytest

import kinelex as kx

DAMAGE = {
    "cut short": lambda contents: contents[:-10],
    "empty": lambda _: b"",
    "half zeros": lambda contents: contents[: len(contents) // 2].ljust(len(contents), b"\0"),
    "two blocks swapped": lambda contents: contents[:64] + contents[128:192] + contents[64:128] + contents[192:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["model.bin", "kernels.wasm"])
def test_a_damaged_file_is_named(node, export, model, name, damage):
    path = export(model) / name
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(AssertionError, match=f"Error: {name} is damaged"):
        node(path.parent, "return 0")


@pytest.mark.parametrize("name", ["model.bin", "kernels.wasm"])
def test_a_page_in_the_place_of_a_file_is_not_taken_for_damage(chromium, page, export, model, name):
    page.route(f"**/{name}", lambda route: route.fulfill(content_type="text/html", body="<!doctype html>"))
    with pytest.raises(Exception, match=f"{name}: the server sent a web page instead"):
        chromium(export(model), "return 0")


def test_a_browser_gets_the_new_model_after_another_export(chromium, export, model, hand):
    folder = export(model)
    yesterday = time.time() - 86_400  # the older a file, the longer a browser keeps it
    os.utime(folder / "model.bin", (yesterday, yesterday))
    assert chromium(folder, "return detector.labels") == model.labels.tolist()
    kx.export.to_web(hand[0], folder)
    assert chromium(folder, "return detector.labels") == hand[0].labels.tolist()
