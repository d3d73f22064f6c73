"""The page's modules that hold logic, on worked examples."""

import pytest

from kinelex.io.video import feeder


@pytest.fixture
def run(page, open_studio):
    """A function that runs a script's body with the exports of one module at hand."""
    page.goto(open_studio().address("http"))

    def ran(module, body, given=None):
        return page.evaluate(f"async (given) => {{ const module = await import('./{module}'); {body} }}", given)

    return ran


def test_a_nudge_never_goes_against_its_arrow_or_into_a_neighbour(run):
    body = """return given.map(([spans, index, edge, seconds]) => {
        const events = spans.map(([start, end]) => ({ label: "a", start, end }));
        new module.Annotation(events, { start: 0, end: 10 }).move(events[index], edge ?? undefined, seconds);
        return [events[index].start, events[index].end];
    })"""
    cases = [
        (([(1, 3), (2, 4)], 1, None, -0.5), [1.5, 3.5]),
        (([(1, 3), (2, 4)], 0, None, 0.5), [1.5, 3.5]),
        (([(0, 5), (1, 2), (6, 7)], 2, None, -3), [5, 6]),
        (([(1, 2), (1.999, 3)], 1, None, -0.5), [1.999, 3]),
        (([(9, 10.001)], 0, "end", 0.5), [9, 10.001]),
        (([(1, 1.05)], 0, "start", 0.5), [1, 1.05]),
        (([(1, 2)], 0, "end", -5), [1, 1.1]),
    ]
    moved = run("page/review/annotation.js", body, [given for given, _ in cases])
    assert moved == [pytest.approx(bounds) for _, bounds in cases]


def test_overlaps_get_lanes_and_unlabelled_time_is_what_training_leaves_out(run):
    body = """const events = [[1, 5], [2, 3], [3, 4], [7, 8]].map(([start, end]) => ({ label: "a", start, end }));
        const annotation = new module.Annotation(events, { start: 0, end: 10 });
        const gaps = [[[]], [[], true], [[[0, 10]], true]].map((known) => annotation.unlabelled(...known));
        return [[...annotation.lanes().lanes.values()], ...gaps]"""
    lanes, *gaps = run("page/review/annotation.js", body)
    assert lanes == [0, 1, 1, 0] and gaps == [[[0, 1], [8, 10]], [[0, 1], [5, 7], [8, 10]], []]


def test_zooming_keeps_the_time_under_the_pointer_and_stays_inside(run):
    body = """const view = new module.Viewport({ start: 0, end: 3600 });
        const steps = [["zoom", 2, 45], ["reveal", 3599], ["zoom", 1e6, 3600], ["zoom", 1e-6, 0]];
        return steps.map(([step, ...values]) => (view[step](...values), [view.from, view.to]))"""
    assert run("page/review/viewport.js", body) == [[22.5, 52.5], [3570, 3600], [3599, 3600], [0, 3600]]


def test_times_are_written_as_on_a_clock(run):
    times = [(0, 0), (9.96, 1), (59.96, 1), (61.25, 2), (3599.7, 0), (7384, 0)]
    written = run("page/words.js", "return given.map((time) => module.clock(...time))", times)
    assert written == ["0:00", "0:10.0", "1:00.0", "1:01.25", "1:00:00", "2:03:04"]


def test_landmarks_become_the_pixels_that_the_feeder_sends(run):
    landmarks = [{"x": 0.25, "y": 0.1, "z": -0.5, "visibility": 0.31}, {"x": 0.5, "y": 1, "z": 0.1}]
    body = "return [module.poseOf(given, { width: 640, height: 480 }), module.LEAST_VISIBILITY]"
    pose, least = run("camera/poses.js", body, [*landmarks, landmarks[0] | {"visibility": 0.29}])
    assert pose == [[160, 432, 320], [320, 0, -64], None] and least == feeder.LEAST_VISIBILITY


def hand_at(x):
    return [[x + joint, 100, 0] for joint in range(21)]


def test_a_hand_keeps_its_side_through_a_wrong_verdict(run):
    pictures = [[(0.4, 0)], [(0.4, 5)], [(-0.3, 10)], [(0.1, 300), (0.3, 10)], [(-0.2, 900), (-0.4, 901)], []]
    given = [[{"leftness": leftness, "pose": hand_at(x)} for leftness, x in hands] for hands in pictures]
    body = """const sides = new module.HandSides();
        return given.map((hands) => Object.values(sides.assign(hands)).map((pose) => pose[0]?.[0] ?? null))"""
    assert run("camera/hands.js", body, given) == [[0, None], [5, None], [10, None], [10, 300], [None, 900], [None] * 2]


def test_a_bodys_hands_are_those_at_its_wrists(run):
    body = [None] * 15 + [[200, 100, 80], [210, 100, -80]] + [None] * 16
    hands = [{"leftness": 0.5, "pose": hand_at(x)} for x in (600, 212)]
    found = run("camera/hands.js", "return module.handsAtWrists(...given)", [hands, body])
    assert found == {"left": [None] * 21, "right": hand_at(212)}
