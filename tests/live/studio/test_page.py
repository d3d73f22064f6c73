"""Recording, training and trying, in headless Chromium."""

import filecmp
import sys
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.live.studio.listing import Listing

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
TIMES = "\N{MULTIPLICATION SIGN}"


def test_record_label_train_and_see_an_event(page, open_studio, track, takes, folder, kinelex, tmp_path):
    server, requested = open_studio(token="sesame"), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.address("http"))
    expect(page.get_by_text("Start the camera")).to_be_visible()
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
    expect(page.locator("#score")).to_have_text("100% 6 of 6 held-out examples named rightly")
    page.locator("#next").get_by_text("Record more of").click()
    expect(page.locator("#record")).to_be_focused()
    assert kinelex("train", folder.root, "-o", tmp_path / "again.klx").status == 0
    assert filecmp.cmp(tmp_path / "again.klx", folder.path("model.klx"), shallow=False)

    tracker.play(simulated.Performer(fps=15).perform([2.0, "wave", 2.0, "squat", 2.0])[0])
    expect(page.locator("#events .name")).to_have_text([MARKUP, "wave"])
    expect(page.locator("#actions .count")).to_have_text(["1", "1"])

    page.keyboard.press("f")
    expect(page.locator("#takes .name")).to_have_text(["background", f"{MARKUP} {TIMES} 3", f"wave {TIMES} 3"])
    expect(page.locator("#actions .count")).to_have_text(["0", "1"])
    expect(page.locator("#model")).to_contain_text("Train again")
    background = folder.open("takes/take-003.csv")
    assert not background.events and 2 < background.recording.span[1] < 5

    armless = takes.recordings[0].between(0, 1).replace()
    armless.positions[:, armless.skeleton.index("left_wrist")] = np.nan
    tracker.play(armless)
    expect(page.locator("#out-of-view")).to_have_text("Out of view: left wrist. The model needs them.")
    expect(page.locator("main img")).to_have_count(0)
    assert all(url.startswith(f"http://127.0.0.1:{server.port}/") for url in requested)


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
    expect(page.locator("#stopped")).to_be_visible()


def test_the_simulated_performer_acts_for_a_take_that_stops_itself(page, open_studio, folder, client):
    server = open_studio()
    page.goto(server.address("http"))
    client(server.port).send({"type": "hello", "skeleton": MARKUP})
    expect(page.locator("#notices")).to_contain_text(f"There is no skeleton named '{MARKUP}'")
    page.get_by_text("Use a simulated performer").click()
    page.select_option("#repertoire", "punch")
    page.fill("#countdown", "0")
    page.fill("#length", "3")
    page.click("#record")
    expect(page.locator("#takes .name")).to_contain_text(["punch"])
    (take,) = kx.read(folder.path("takes", "take-001.csv"))
    assert np.nanstd(take.positions[:, take.skeleton.index("right_wrist")], axis=0).max() > 0.05


def test_another_page_cannot_use_the_studio(page, open_studio, filled, site):
    attempt = """async (address) => {
        const body = JSON.stringify({ file: "takes/take-001.csv" });
        await fetch(`http://${address}/api/delete`, { method: "POST", mode: "no-cors", body });
        const socket = new WebSocket(`ws://${address}/view`);
        return new Promise((resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type)));
    }"""
    page.goto(site)
    with page.expect_response("**/api/delete") as answer:
        assert page.evaluate(attempt, f"127.0.0.1:{open_studio().port}") == "error"
    assert answer.value.status == 403 and len(Listing.of(filled).takes) == 2


def test_an_action_is_renamed_tuned_shown_and_deleted_on_its_card(page, filled, open_studio):
    page.goto(open_studio().address("http"))
    expect(page.locator(".action .facts")).to_have_text(["3 examples"] * 2)
    card = page.locator(".action").last
    card.locator("summary").click()
    with page.expect_response("**/api/choose"):
        card.get_by_label("Sensitivity").press("ArrowRight")
    card.get_by_label("Name").fill("Wave")
    page.keyboard.press("Enter")
    expect(page.locator("#takes .name")).to_have_text([f"squat {TIMES} 3", f"Wave {TIMES} 3"])
    assert filled.actions.settings["sensitivity"] == {"Wave": 0.55}

    card.locator("summary").click()
    card.get_by_text("Show 1 take").click()
    expect(page.locator("#takes .file")).to_have_text(["takes/take-001.csv"])
    expect(page.locator(".segment")).to_have_text(["Wave"] * 3)
    card.get_by_label("Name").fill("squat")
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() is None):  # a merger is asked about
        page.evaluate("setTimeout(() => document.activeElement.blur())")
    card.get_by_text("Delete").click()
    expect(page.locator(".action .name")).to_have_text(["squat"])
    assert [entry["labels"] for entry in filled.trash.listing()] == [["Wave"] * 3]


def test_the_splitters_notes_are_shown_with_the_take(page, open_studio, track, takes):
    server = open_studio()
    page.goto(server.address("http"))
    tracker = track(server.port)
    page.fill("#label", "wave")
    page.fill("#countdown", "0")
    page.fill("#length", "600")
    page.click("#record")
    expect(page.locator("#recording-text")).to_have_text("● Recording wave")
    tracker.play(takes.recordings[0].between(0, takes.annotations[0][0].end + 0.6))
    page.click("#stop")
    expect(page.locator("#take-notes")).to_contain_text("found only one 'wave'")


def test_events_from_before_a_tracker_restarted_leave_the_history(
    page, folder, open_studio, client, model_file, visit, frames
):
    folder.path("model.klx").write_bytes(model_file.read_bytes())
    server = open_studio()
    page.goto(server.address("http"))
    tracker = client(server.port)
    tracker.send(*frames(visit))
    expect(page.locator("#history")).to_have_attribute("aria-label", "Events of the last 30 seconds: 2")
    tracker.send(*frames(visit.between(0, 0.5)))
    expect(page.locator("#history")).to_have_attribute("aria-label", "Events of the last 30 seconds: 0")
    expect(page.locator("#events li").nth(1)).to_be_visible()


def test_an_error_stays_until_it_is_dismissed(page, open_studio):
    page.clock.install()
    page.goto(open_studio().address("http"))
    page.click("#simulate")
    page.fill("#label", "jump")
    page.click("#record")
    expect(page.locator("#notices")).to_contain_text("cannot do 'jump'")
    page.clock.fast_forward("10:00")
    page.locator("#notices").get_by_label("Dismiss").click()
    expect(page.locator("#notices li")).to_have_count(0)


def test_a_card_shows_the_kind_that_was_learnt_and_overrides_it(page, filled, open_studio):
    held, events = simulated.Performer(fps=15).perform([1.0, "arms out", 1.0], hold=8)
    filled.add(filled.new_name(), held, events)
    page.goto(open_studio().address("http"))
    page.click("#train")
    expect(page.locator(".action .facts")).to_contain_text(["state", "gesture", "gesture"], timeout=300_000)
    page.fill("#label", "arms out")
    expect(page.locator("#kind [value=state]")).to_be_checked()

    card = page.locator(".action").last
    card.locator("summary").click()
    expect(card.locator("option:checked")).to_have_text("Automatic: gesture")
    card.get_by_label("Kind").select_option("state")
    expect(page.locator("#model")).to_contain_text("Train again")
    page.click("#train")
    expect(page.locator("#model")).to_contain_text("Saved as")
    assert kx.load_model(filled.path("model.klx")).kinds == {"arms out": "state", "squat": "gesture", "wave": "state"}


def test_export_downloads_what_the_command_writes(page, filled, open_studio, remote, compiled, kinelex, tmp_path):
    server = open_studio()
    page.goto(server.address("http"))
    expect(page.locator(".action")).to_have_count(2)
    expect(page.locator("#export")).to_be_hidden()
    assert remote(server.port).post("train").is_success
    expect(page.locator("#model")).to_contain_text("Saved as", timeout=300_000)
    assert remote(server.port).post("choose", label="wave", setting="sensitivity", value=0.8).is_success
    with page.expect_download() as download:
        page.keyboard.press("e")
    expect(page.locator("#export-status")).to_contain_text(f"Exported as {download.value.suggested_filename}")

    written = tmp_path / "web"
    assert kinelex("export", filled.path("model.klx"), "-o", written).status == 0
    with zipfile.ZipFile(download.value.path()) as archive:
        files = {written / each.filename: archive.read(each) for each in archive.infolist() if not each.is_dir()}
    assert files == {path: path.read_bytes() for path in written.rglob("*") if path.is_file()}


def test_export_without_its_extra_says_what_to_install(page, folder, open_studio, model_file, tmp_path, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path / "empty"))
    monkeypatch.setitem(sys.modules, "ziglang", None)
    folder.models.save(kx.load(model_file))
    page.goto(open_studio().address("http"))
    page.click("#export")
    expect(page.locator("#notices")).to_contain_text('"export" extra')
    expect(page.locator("#export")).to_be_enabled()
