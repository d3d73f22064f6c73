"""Reviewing and labelling, in headless Chromium."""

import shutil
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

import kinelex as kx
from kinelex.datasets import simulated
from kinelex.io.labels import Mark, write_labels

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
expect.set_options(timeout=30_000)

# The middle of what is drawn on the stage, in fractions of the video's picture.
DRAWN_AT = """() => {
    const [canvas, video] = ["player", "video"].map((id) => document.getElementById(id));
    const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const inked = [...Array(width * height).keys()].filter((pixel) => data[4 * pixel + 3]);
    const mean = (of) => inked.reduce((sum, pixel) => sum + of(pixel), 0) / inked.length;
    const scale = Math.min(width / video.videoWidth, height / video.videoHeight);
    return inked.length && !video.hidden && [
        0.5 + (mean((pixel) => pixel % width) - width / 2) / scale / video.videoWidth,
        0.5 + (mean((pixel) => pixel / width) - height / 2) / scale / video.videoHeight,
    ];
}"""


def review(page, server):
    page.goto(server.address("http"))
    page.click("#show-review")
    expect(page.locator("#editor")).to_be_visible()


def bounds(folder):
    return [(event.label, event.start, event.end) for event in folder.open("takes/take-002.csv").events]


def saved(page):
    return page.expect_response(lambda response: response.url.endswith("/api/label") and response.ok)


def test_repetitions_are_edited_by_mouse_and_keyboard(page, filled, open_studio):
    review(page, open_studio())
    segments, before = page.locator(".segment"), bounds(filled)
    expect(segments).to_have_text(["squat"] * 3)

    edge = segments.first.locator(".end").bounding_box()
    seconds_a_pixel = (
        filled.open("takes/take-002.csv").recording.span[1] / page.locator("#track").bounding_box()["width"]
    )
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
    page.get_by_text("Trash", exact=True).click()
    page.get_by_text("Restore").click()
    expect(page.locator("#takes li")).to_have_count(2)
    assert bounds(filled) == edited


def test_changes_from_another_tab_or_program_are_reloaded(page, filled, open_studio):
    server = open_studio()
    other = page.context.new_page()
    for tab in (page, other):
        review(tab, server)
        expect(tab.locator(".segment")).to_have_text(["squat"] * 3)
    other.locator(".segment").first.press("Delete")
    expect(page.locator(".segment")).to_have_text(["squat"] * 2)
    table = filled.path("labels.csv")
    table.write_text(table.read_text().replace("squat", "bow", 1))
    for tab in (page, other):
        expect(tab.locator(".segment")).to_have_text(["bow", "squat"])


def test_a_tab_that_is_behind_overwrites_nothing(page, filled, open_studio, monkeypatch):
    monkeypatch.setattr("kinelex.live.studio.library._WATCH_SECONDS", float("inf"))
    review(page, open_studio())
    before = bounds(filled)
    for _ in range(4):  # each is sent before the one before it is answered
        page.locator(".segment").first.press("ArrowRight")
    page.evaluate("import('./page/commands.js').then(({ command }) => command('reset'))")
    assert bounds(filled)[0][1] == pytest.approx(before[0][1] + 0.2, abs=0.002)
    expect(page.locator("#notices li")).to_have_count(0)
    table = filled.path("labels.csv")
    table.write_text(edited := table.read_text().replace("squat", "bow", 1))
    page.locator(".segment").last.press("ArrowLeft")
    expect(page.locator(".segment")).to_have_text(["bow", "squat", "squat"])
    expect(page.locator("#notices")).to_contain_text("changed elsewhere")
    assert table.read_text() == edited


def test_a_project_labelled_in_elan_can_be_played_and_trained(page, folder, takes, open_studio):
    kx.write(takes.recordings[0], folder.path("old.csv"))
    write_labels(folder.path("old.eaf"), [Mark.of("old.csv", event) for event in takes.annotations[0]])
    review(page, open_studio())
    expect(page.locator(".segment")).to_have_text(["wave"] * 3)
    expect(page.get_by_text("Labelled in old.eaf")).to_be_visible()
    expect(page.locator("#add-segment")).to_be_hidden()
    expect(page.locator("#train")).to_be_enabled()


def test_a_label_that_overlaps_another_is_nudged_like_any_other(page, folder, takes, open_studio):
    kx.write(takes.recordings[0], folder.path("day1.csv"))
    folder.labels.table.write_text("file,label,start,end\nday1.csv,stand,0,5\nday1.csv,wave,1,2\n")
    review(page, open_studio())
    page.locator(".segment").nth(1).focus()
    with saved(page):
        page.keyboard.press("ArrowRight")
    assert folder.labels.table.read_text() == "file,label,start,end\nday1.csv,stand,0,5\nday1.csv,wave,1.05,2.05\n"


def test_the_border_between_two_states_moves_as_one(page, folder, takes, open_studio):
    kx.write(takes.recordings[0], folder.path("day1.csv"))
    folder.labels.table.write_text(table := "file,label,start,end\nday1.csv,rest,0,2\nday1.csv,walk,2,5\n")
    review(page, open_studio())
    with saved(page):
        page.locator(".segment").last.press("ArrowDown")
    assert folder.labels.table.read_text() == table.replace("2", "1.95")


def test_a_typed_label_goes_to_its_own_repetition_when_another_is_clicked(page, filled, open_studio):
    review(page, open_studio())
    for label, following in [("bow", 1), ("kick", 2)]:
        page.fill("#segment-label", label)
        with saved(page):
            page.locator(".segment").nth(following).click()
        expect(page.locator(".segment").nth(following)).to_have_attribute("aria-current", "true")
    assert [label for label, *_ in bounds(filled)] == ["bow", "kick", "squat"]


def test_a_take_that_failed_to_open_can_be_opened_again(page, filled, open_studio):
    path = filled.path("takes/take-002.csv")
    whole = path.read_bytes()
    path.write_bytes(whole.partition(b"\n")[0])
    page.goto(open_studio().address("http"))
    page.locator(".take").first.click()
    expect(page.locator("#opening")).to_contain_text("take-002.csv")
    expect(page.get_by_text("Try again")).to_be_visible()
    path.write_bytes(whole)
    page.locator(".take").first.click()
    expect(page.locator(".segment")).to_have_count(3)


def test_an_hour_is_zoomed_and_followed_with_few_elements(page, folder, takes, open_studio):
    positions = np.resize(takes.recordings[0].positions[:, :3], (36_000, 3, 3))
    kx.write(kx.Recording(positions, kx.Skeleton(["a", "b", "c"]), fps=10), folder.path("hour.csv"))
    rows = "".join(f"hour.csv,step,{start},{start + 1}\n" for start in range(0, 3600, 2))
    folder.labels.table.write_text("file,label,start,end\n" + rows)
    review(page, open_studio())
    expect(page.locator(".segment")).to_have_count(30)
    for _ in range(6):
        page.keyboard.press("-")
    expect(page.locator("#zoom-out")).to_be_disabled()
    expect(page.locator(".segment")).to_have_count(1)  # the rest are painted

    with page.expect_request(lambda request: '"end":1810' in (request.post_data or "")):
        page.locator("#motion").click(position={"x": page.locator("#track").bounding_box()["width"] * 0.5015, "y": 9})
    for _ in range(12):
        page.keyboard.press("+")
    before = page.locator("#clock").inner_text()
    assert before.startswith("30:0")
    page.keyboard.press("Space")
    expect(page.locator(".segment[title*='30:10.00']")).to_be_in_viewport()
    expect(page.locator("#playhead")).to_be_in_viewport()


def test_proposals_are_corrected_and_then_accepted_in_turn(page, folder, model_file, visit, truth, open_studio):
    folder.path("model.klx").write_bytes(model_file.read_bytes())
    kx.write(visit, folder.path("busy.csv"))
    kx.write(simulated.idle(5, subjects=1).recordings[0], folder.path("quiet.csv"))
    page.goto(open_studio().address("http"))
    expect(page.locator("#left-out")).to_contain_text("2 recordings without labels")
    page.click("#propose")
    expect(page.locator("#take-name")).to_have_text("quiet.csv")
    page.click("#accept")
    expect(page.locator(".proposed .segment")).to_have_count(3)
    page.locator(".segment").last.click()
    page.fill("#segment-label", "bow")
    page.keyboard.press("Enter")
    assert not folder.labels.marks_of("busy.csv")

    page.locator("#takes .take").click()  # a look at another recording loses no correction
    page.locator("#unlabelled .take").click()
    expect(page.locator(".segment").last).to_have_text("bow")
    page.keyboard.press("y")
    expect(page.locator("#left-out")).to_be_hidden()
    assert [event.label for event in folder.open("busy.csv").events] == [truth[0][0], truth[1][0], "bow"]
    expect(page.locator("#proposal")).to_be_hidden()


@pytest.mark.parametrize(("unit", "up"), [((1080, 1920), "-y"), ((1, 1), "-y"), ((1080, 1920), "y")])
def test_the_skeleton_is_played_over_its_video(page, folder, samples, open_studio, unit, up):
    shutil.copy(samples / "video" / "balancing.mp4", folder.path("day1.mp4"))
    fractions = np.random.default_rng(0).uniform(-0.02, 0.02, (16, 33, 2)) + np.array([0.3, 0.2 if up == "-y" else 0.8])
    kx.write(kx.Recording(fractions * unit, kx.Skeleton.named("mediapipe-pose"), 10, up=up), folder.path("day1.csv"))
    folder.labels.table.write_text("file,label,start,end\nday1.mp4,lean,0,1\n")
    review(page, open_studio())
    page.wait_for_selector("#video:visible")
    expect(page.locator("#clock")).to_contain_text("0:00.5")
    while not (place := page.evaluate(DRAWN_AT)):
        pass
    assert place == pytest.approx([0.3, 0.2], abs=0.02)
    assert page.locator("#video").evaluate("video => video.currentTime") == pytest.approx(0.5)


def test_other_work_goes_on_while_a_video_is_tracked(page, folder, samples, open_studio, monkeypatch):
    begun = threading.Event()
    may_end = threading.Event()

    def slow_tracker(video, tracking):
        begun.set()
        may_end.wait(60)
        raise kx.KinelexError("The tracker gave up.")

    monkeypatch.setattr("kinelex.live.studio.library.track_of", slow_tracker)
    monkeypatch.setenv("KINELEX_CACHE", str(folder.path(".cache")))
    shutil.copy(samples / "video" / "balancing.mp4", folder.path("new.mp4"))
    poses = np.random.default_rng(0).uniform(0, 500, (50, 33, 3))
    take = kx.Recording(poses, kx.Skeleton.named("mediapipe-pose"), 10)
    folder.add("takes/take-002.csv", take, [kx.Event("bow", 1, 2), kx.Event("bow", 3, 4)])
    review(page, open_studio())
    page.click(".take[value='new.mp4']")
    assert begun.wait(30)
    page.click(".take[value='takes/take-002.csv']")
    with saved(page):
        page.click("#delete-segment")
    assert bounds(folder) == [("bow", 3, 4)]
    page.click(".take[value='new.mp4']")
    may_end.set()
    expect(page.locator("#opening-text")).to_have_text("The tracker gave up.")


def test_a_phone_has_room_for_the_label_and_no_sideways_scrolling(page, filled, open_studio):
    page.set_viewport_size({"width": 390, "height": 800})
    review(page, open_studio())
    assert page.locator("#segment-label").bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390
