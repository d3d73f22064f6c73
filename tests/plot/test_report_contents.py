"""What a report says and shows, for results that are made up to have known mistakes."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.evaluation import Assessment, Experiment, Measurement, Predictions
from kinelex.evaluation.events import StreamScores
from kinelex.evaluation.learning import LearningCurve
from kinelex.evaluation.results import Run
from kinelex.evaluation.splits import Split

STICK = kx.Skeleton(["foot", "head"], [("foot", "head")])
TAKE = kx.Recording(np.random.default_rng(0).random((3000, 2, 3)), STICK, fps=10, name="take")
HEBREW = "קפיצה 2"
ARABIC = "تلويح باليد"
LONG = [f"standing exercise number {number:02} done slowly with both arms" for number in range(58)]
SMALLEST_LETTERS = """() => Math.min(...[...document.querySelectorAll("svg text, th, td")]
  .filter((each) => each.getBoundingClientRect().width)
  .map((each) => {
    const { a, b } = each.getScreenCTM?.() ?? { a: 1, b: 0 };
    return parseFloat(getComputedStyle(each).fontSize) * Math.hypot(a, b);
  }))"""


def clip_runs(truth, answers, subjects):
    """Each clip in a batch of its own, as a trained model is tested."""
    classes = np.unique(truth)
    clips = kx.Corpus([TAKE.between(0, 5)] * len(truth), truth)
    splits = [Split(np.arange(0), np.array([index])) for index in range(len(truth))]
    runs = []
    for split, true, answer, subject in zip(splits, truth, answers, subjects, strict=True):
        said = Predictions(classes, np.searchsorted(classes, [true]), (classes == answer)[None] * 1.0, [subject])
        runs.append(Run(split, Measurement({"accuracy %": 100 * said.accuracy}, said)))
    return {Experiment("clips", None, clips, splits): runs}


def stream_runs(truth, detected):
    corpus = kx.Corpus([TAKE], [truth]).labelled_throughout()
    split = Split(np.arange(0), np.arange(1))
    measured = Measurement.of_streams(StreamScores.of(corpus, [detected]))
    return {Experiment("streams", None, corpus, [split]): [Run(split, measured)]}


def written(runs, folder):
    kx.plot.report(Assessment(list(runs), runs), folder / "report.html")
    return (folder / "report.html").as_uri()


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, exact=True))


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    labels = [*LONG, HEBREW, ARABIC]
    clips = clip_runs(labels * 2, [*labels, *LONG, ARABIC, ARABIC], [1] * 60 + [2] * 60)
    truth = [kx.Event("squat", start, start + 2) for start in (10, 12, 14, 100)]
    truth += [kx.Event("walk", 200, 210), kx.Event("wave", 250, 252), kx.Event("ignore", 280, 290)]
    detected = [kx.Event("squat", 10, 16, 0.9), kx.Event("squat", 100, 102), kx.Event("jump", 120, 121, 0.6)]
    detected += [kx.Event("walk", 200, 203, 0.7), kx.Event("walk", 205, 209, 0.8)]
    return written(clips | stream_runs(truth, detected), tmp_path_factory.mktemp("report"))


@pytest.fixture
def report(page, address):
    """Paused, on a phone."""
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(reduced_motion="reduce")
    page.goto(address)
    return page


@pytest.mark.parametrize(
    ("answers", "actions", "subjects"),
    [
        ("abcabc", "Every action has 100.0%", "Every subject has 100.0%"),
        ("bbcbbc", "The weakest action is “a”, with 0.0%", "Every subject has 66.7%"),
        ("abcaca", "The weakest actions are “b” and “c”, with 50.0%", "The weakest subject is “2”, with 33.3%"),
    ],
)
def test_the_weakest_is_stated_and_a_tie_is_no_weakest(page, tmp_path, answers, actions, subjects):
    page.goto(written(clip_runs(list("abcabc"), answers, [1, 1, 1, 2, 2, 2]), tmp_path))
    assert actions in card(page, "Accuracy by action").inner_text()
    assert subjects in card(page, "Accuracy by subject").inner_text()
    assert "6 answers. " in card(page, "Confusion matrix").inner_text()
    assert "runs" not in page.inner_text("main")


def test_errors_are_called_what_they_are_with_score_and_overlap(report):
    told = [text.split("\n")[:2] for text in report.locator(".mistake").all_inner_texts()[1:]]
    assert sorted(told) == [
        ["False alarm: “jump”", "score 0.60 · overlap 0.00"],
        ["Merged: 3 of “squat” detected as one", "score 0.90 · best overlap 0.33"],
        ["Missed: “wave”", "lasts 2.0 s"],
        ["Split: one “walk” detected as 2", "highest score 0.80 · best overlap 0.40"],
    ]


def test_each_stretch_has_its_own_tally_and_an_unlabelled_action_no_recall(report):
    assert report.locator(".recording > small").all_inner_texts() == [
        "take, 0 to 150 s: 1 of 4 matched, and 2 extra",
        "take, 150 to 300 s: 0 of 2 matched, and 2 extra",
    ]
    row = card(report, "Events by action").locator("tr", has_text="jump")
    assert row.locator("td").all_inner_texts() == ["jump", "0.00", "0", "1", "0", "0.00", "\N{EN DASH}"]


def test_sixty_actions_have_distinct_names_numbers_and_a_reading(report):
    matrix = card(report, "Confusion matrix")
    assert len(set(matrix.locator("tbody th").all_inner_texts())) == 60
    assert sum(map(int, matrix.locator("[data-column]").all_text_contents())) == 120
    wrong = matrix.locator("td.wrong")
    wrong.hover()
    reading = matrix.locator(".reading").inner_text().replace("\u2068", "").replace("\u2069", "")
    assert reading == f"“{HEBREW}” was called “{ARABIC}” in 1 of its clips (50%)."
    column = matrix.locator("thead th", has_text=ARABIC)
    assert wrong.bounding_box()["x"] == pytest.approx(column.bounding_box()["x"], abs=1)


def test_right_to_left_labels_leave_their_title_in_order(report):
    report.set_viewport_size({"width": 1280, "height": 800})
    title = report.locator(".mistake h3").first
    assert title.inner_text() == f"“{HEBREW}” taken for “{ARABIC}”"
    lefts = """title => [...title.childNodes].map((node) => {
      const range = new Range();
      range.selectNode(node);
      return range.getBoundingClientRect().left;
    })"""
    places = title.evaluate(lefts)
    assert len(places) == 5
    assert places == sorted(places)


@pytest.mark.parametrize("width", [390, 700, 1280])
def test_no_lettering_is_tiny_and_nothing_widens_the_page(report, width):
    report.set_viewport_size({"width": width, "height": 800})
    assert report.evaluate(SMALLEST_LETTERS) >= 10
    assert report.evaluate("document.documentElement.scrollWidth") == width


def test_a_timeline_on_a_phone_names_its_events_and_steps_through_its_errors(page, address):
    page.add_init_script("""window.written = [];
      const { fillText } = CanvasRenderingContext2D.prototype;
      CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        if (this.canvas.closest(".recording")) written.push(text);
        fillText.call(this, text, ...rest);
      };""")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address)
    assert "\u2068squat\u2069" in page.evaluate("written")
    timeline = page.locator(".recording").first
    for _ in range(3):
        timeline.get_by_role("button", name="Next error").click()
    assert timeline.locator(".now:visible").all_inner_texts() == ["detected: jump, 120.0 to 121.0 s, score 0.60"]


def test_the_keys_control_the_replay_that_has_the_focus(report):
    first, second = report.locator(".replay").all()[:2]
    first.focus()
    report.keyboard.press("ArrowRight")
    assert [each.locator(".slider").get_attribute("aria-valuetext") for each in (first, second)] == ["1.00 s", "0.00 s"]
    before = first.locator(".stage").evaluate("canvas => canvas.toDataURL()")
    report.keyboard.press("t")
    assert first.locator(".stage").evaluate("canvas => canvas.toDataURL()") != before
    report.keyboard.press("Space")
    assert [each.locator(".toggle").inner_text() for each in (first, second)] == ["Pause", "Play"]


def test_the_figures_follow_dark_mode(report):
    report.emulate_media(color_scheme="dark")
    fills = report.locator("svg text").evaluate_all("texts => texts.map((text) => getComputedStyle(text).fill)")
    assert set(fills) == {"rgb(228, 233, 240)"}
    assert not report.locator('svg [style*="fill: #ffffff"]').count()


def test_the_corner_of_a_matrix_covers_the_names_that_scroll_under_it(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(address)
    on_top = """scroll => {
      scroll.scrollIntoView();
      scroll.scrollLeft = 400;
      const corner = scroll.querySelector("thead td").getBoundingClientRect();
      const points = Array.from({ length: 40 }, (_, step) => [corner.right - 2 - step, corner.bottom - 20]);
      return [...new Set(points.map((point) => document.elementFromPoint(...point).tagName))];
    }"""
    assert page.locator(".matrix .scroll").first.evaluate(on_top) == ["TD"]


def test_right_to_left_names_keep_their_places_in_lists(page, tmp_path):
    runs = clip_runs(["<b>", "<b>", HEBREW, ARABIC], [HEBREW, ARABIC, HEBREW, ARABIC], [1] * 4)
    assessment = Assessment(list(runs), runs, [f"Left out: {HEBREW}, {ARABIC}, <b> and 3 more."])
    curve = LearningCurve("clips", [1, 2], [50, 50], [0, 0], scarce=[HEBREW, ARABIC])
    kx.plot.report(assessment, tmp_path / "report.html", curve)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text(".note") == assessment.notes[0]
    taken_for = card(page, "Accuracy by action").locator("td:last-child > bdi")
    for place in (page.locator(".note"), card(page, "Learning curve"), taken_for):
        assert place.locator("bdi").all_inner_texts() == [HEBREW, ARABIC]
