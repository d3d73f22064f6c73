import pytest

import kinelex as kx

PICTURE = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def report(awkward_streams, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    assessment = kx.evaluation.evaluate(awkward_streams, "stats-calculus", folds=2)
    kx.plot.report(assessment, path, kx.evaluation.learning_curve(assessment), title="<i>mine</i>")
    return path


def test_the_report_has_every_part_and_asks_for_nothing_else(report, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(report.as_uri())
    assert set(page.locator("h3").all_inner_texts()) >= {
        "Accuracy by action",
        "Confusion matrix",
        "Mean probability matrix",
        "Accuracy by subject",
        "Learning curve",
        "Time by action",
        "Frames by action",
        "Ethograms",
        "Timelines",
        "Events by action",
        "The worst mistakes",
    }
    assert page.locator("[data-timeline]").count() == 4
    assert [url for url in asked if not url.startswith("data:")] == [report.as_uri()]


def test_labels_stay_text(report, page, awkward):
    page.goto(report.as_uri())
    assert page.inner_text("h1") == "<i>mine</i>"
    for place in ("svg text", "td", ".matrix th", ".key"):
        assert set(page.locator(place).all_text_contents()) >= set(awkward)
    assert (page.locator("img, h1 i").count(), page.locator("script").count()) == (0, 3)


def test_the_mislabelled_clip_is_replayed(report, page, awkward_streams):
    page.goto(report.as_uri())
    recording, event = awkward_streams.recordings[0], awkward_streams.annotations[0][0]
    card = page.locator(".mistake", has_text=f"{recording.name} at {event.start:.1f} s").first
    assert f"“{event.label}” taken for" in card.inner_text()
    stage = card.locator(".stage").first
    stage.scroll_into_view_if_needed()
    pictures = {stage.evaluate(PICTURE)}
    for _ in range(200):
        page.wait_for_timeout(50)
        pictures.add(stage.evaluate(PICTURE))
        if len(pictures) > 3:
            break
    assert len(pictures) > 3
