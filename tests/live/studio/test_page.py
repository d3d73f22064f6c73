"""The studio in headless Chromium."""

import filecmp
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.io.labels import Mark, write_labels

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"


def bounds(folder):
    return [(event.label, event.start, event.end) for event in folder.open("takes/take-002.csv")[1]]


def saved(page):
    return page.expect_response(lambda response: response.url.endswith("/api/label") and response.ok)


def test_record_label_train_and_see_an_event(page, open_studio, track, takes, folder, kinelex, tmp_path):
    server, requested = open_studio(token="sesame"), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.address("http"))
    expect(page.get_by_text("No tracker is sending")).to_be_visible()
    tracker = track(server.port, "/?token=sesame")
    page.fill("#countdown", "0.2")
    page.fill("#length", "600")
    for number, (label, take) in enumerate(zip(["wave", MARKUP], takes.recordings, strict=True), start=1):
        expect(page.locator("#record")).to_be_enabled()
        page.keyboard.press("Escape")
        page.keyboard.press("l")
        page.keyboard.type(label + "\n")
        expect(page.locator("#recording-text")).to_have_text(f"● Recording {label}")
        tracker.play(take)
        page.keyboard.press("Escape")
        expect(page.locator("#take-name")).to_have_text(f"takes/take-00{number}.csv")
        expect(page.locator(".segment")).to_have_text([label] * 3)

    page.keyboard.press("t")
    expect(page.locator("#model")).to_contain_text("Saved as model.klx", timeout=300_000)  # it may have to compile
    assert kinelex("train", folder.root, "-o", tmp_path / "again.klx").status == 0
    assert filecmp.cmp(tmp_path / "again.klx", folder.path("model.klx"), shallow=False)

    tracker.play(simulated.Performer(fps=15).perform([2.0, "wave", 2.0, "squat", 2.0])[0])
    expect(page.locator("#events .name")).to_have_text([MARKUP, "wave"])
    expect(page.locator("#scores output")).to_have_text(["1", "1"])

    page.keyboard.press("f")
    expect(page.locator("#takes .name")).to_have_text(["background", MARKUP, "wave"])
    expect(page.locator("#scores output")).to_have_text(["0", "1"])
    expect(page.locator("#model")).to_contain_text("Train again")
    background, events = folder.open("takes/take-003.csv")
    assert not events and 2 < background.span[1] < 5

    armless = takes.recordings[0].between(0, 1).replace()
    armless.positions[:, armless.skeleton.index("left_wrist")] = np.nan
    tracker.play(armless)
    expect(page.locator("#out-of-view")).to_have_text("Out of view: left wrist. The model needs them.")
    expect(page.locator("main img")).to_have_count(0)
    assert all(url.startswith(f"http://127.0.0.1:{server.port}/") for url in requested)


def test_repetitions_are_edited_by_mouse_and_keyboard(page, filled, open_studio):
    page.goto(open_studio().address("http"))
    segments, before = page.locator(".segment"), bounds(filled)
    expect(segments).to_have_text(["squat"] * 3)

    edge = segments.first.locator("[data-edge=end]").bounding_box()
    seconds_a_pixel = filled.open("takes/take-002.csv")[0].span[1] / page.locator("#track").bounding_box()["width"]
    with saved(page):
        page.mouse.move(edge["x"] + 3, edge["y"] + 9)
        page.mouse.down()
        page.mouse.move(edge["x"] - 17, edge["y"] + 9)
        page.mouse.up()
    assert bounds(filled)[0][2] == pytest.approx(before[0][2] - 20 * seconds_a_pixel, abs=0.02)

    for keys in (["Tab", "ArrowRight"], ["Enter", *"bow", "Enter"], ["Tab", "Delete"]):
        with saved(page):
            for key in keys:
                page.keyboard.press(key)
    assert bounds(filled)[1:] == [("bow", *(pytest.approx(bound + 0.05, abs=0.002) for bound in before[1][1:]))]
    with saved(page):
        page.keyboard.press("u")
    with saved(page):
        segments.last.dblclick()
    assert [label for label, *_ in bounds(filled)] == ["squat", "bow", "squat", "squat"]

    edited = bounds(filled)
    page.get_by_text("Delete take").click()
    expect(page.locator("#takes li")).to_have_count(1)
    page.get_by_text("Trash").click()
    page.get_by_text("Restore").click()
    expect(page.locator("#takes li")).to_have_count(2)
    assert bounds(filled) == edited


def test_changes_from_another_tab_or_program_are_reloaded(page, filled, open_studio):
    address, other = open_studio().address("http"), page.context.new_page()
    for tab in (page, other):
        tab.goto(address)
        expect(tab.locator(".segment")).to_have_text(["squat"] * 3)
    other.locator(".segment").first.press("Delete")
    expect(page.locator(".segment")).to_have_text(["squat"] * 2)
    expect(page.locator("#notice")).to_contain_text("changed elsewhere")
    table = filled.path("labels.csv")
    table.write_text(table.read_text().replace("squat", "bow", 1))
    for tab in (page, other):
        expect(tab.locator(".segment")).to_have_text(["bow", "squat"])


def test_a_tab_that_is_behind_overwrites_nothing(page, filled, open_studio, monkeypatch):
    monkeypatch.setattr("kinelex.live.studio.studio._WATCH_SECONDS", float("inf"))
    page.goto(open_studio().address("http"))
    before = bounds(filled)
    for _ in range(4):  # each is sent before the one before it is answered
        page.locator(".segment").first.press("ArrowRight")
    page.evaluate("import('./page/common.js').then(({ command }) => command('reset'))")
    assert bounds(filled)[0][1] == pytest.approx(before[0][1] + 0.2, abs=0.002)
    expect(page.locator("#notice")).to_be_hidden()
    table = filled.path("labels.csv")
    table.write_text(edited := table.read_text().replace("squat", "bow", 1))
    page.locator(".segment").last.press("ArrowLeft")
    expect(page.locator(".segment")).to_have_text(["bow", "squat", "squat"])
    expect(page.locator("#notice")).to_contain_text("changed elsewhere")
    assert table.read_text() == edited


def test_the_page_says_recording_only_while_frames_come(page, open_studio, track):
    server = open_studio()
    page.goto(server.address("http"))
    tracker = track(server.port)
    page.fill("#countdown", "0")
    page.fill("#length", "600")
    page.click("#record-background")
    expect(page.locator("#recording-text")).to_have_text("● Recording background")
    tracker.done.set()
    expect(page.locator("#recording-text")).to_have_text("Waiting for the tracker: background")
    server.stop()
    expect(page.locator("#recording")).to_be_hidden()


def test_a_project_labelled_in_elan_can_be_played_and_trained(page, folder, takes, open_studio):
    kx.write(takes.recordings[0], folder.path("old.csv"))
    write_labels(folder.path("old.eaf"), [Mark.of("old.csv", event) for event in takes.annotations[0]])
    page.goto(open_studio().address("http"))
    expect(page.locator(".segment")).to_have_text(["wave"] * 3)
    expect(page.get_by_text("Labelled in old.eaf")).to_be_visible()
    expect(page.locator("#add-segment")).to_be_hidden()
    expect(page.locator("#train")).to_be_enabled()


def test_the_simulated_performer_acts_for_a_take_that_stops_itself(page, open_studio, folder, client):
    server = open_studio()
    page.goto(server.address("http"))
    client(server.port).send({"type": "hello", "skeleton": MARKUP})
    expect(page.locator("#complaint")).to_contain_text(f"There is no skeleton named '{MARKUP}'")
    page.get_by_text("Use a simulated performer").click()
    page.select_option("#repertoire", "punch")
    page.fill("#countdown", "0")
    page.fill("#length", "3")
    page.click("#record")
    expect(page.locator("#takes .name")).to_have_text(["punch"])
    (take,) = kx.read(folder.path("takes", "take-001.csv"))
    assert np.nanstd(take.positions[:, take.skeleton.index("right_wrist")], axis=0).max() > 0.05


def test_another_page_cannot_use_the_studio(page, open_studio, filled, tmp_path):
    attempt = """async (address) => {
        const body = JSON.stringify({ file: "takes/take-001.csv" });
        await fetch(`http://${address}/api/delete`, { method: "POST", mode: "no-cors", body });
        const socket = new WebSocket(`ws://${address}/view`);
        return new Promise((resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type)));
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}")
        other.shutdown()
    with page.expect_response("**/api/delete") as answer:
        assert page.evaluate(attempt, f"127.0.0.1:{open_studio().port}") == "error"
    assert answer.value.status == 403 and len(filled.takes()) == 2


def test_a_label_that_overlaps_another_is_nudged_like_any_other(page, folder, takes, open_studio):
    kx.write(takes.recordings[0], folder.path("day1.csv"))
    folder.table.write_text("file,label,start,end\nday1.csv,stand,0,5\nday1.csv,wave,1,2\n")
    page.goto(open_studio().address("http"))
    page.locator(".segment").nth(1).focus()
    with saved(page):
        page.keyboard.press("ArrowRight")
    assert folder.table.read_text() == "file,label,start,end\nday1.csv,stand,0,5\nday1.csv,wave,1.05,2.05\n"
