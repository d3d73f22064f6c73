"""The JavaScript interface, with Python's streams as the oracle."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import kinelex as kx
from kinelex.core.group import Group
from kinelex.io import ReadOptions, correct_view

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

PLAY = "return play(detector.stream(given.options), given)"
SIZE = (640, 480)


@pytest.fixture(scope="module")
def take(new_streams):
    return new_streams.recordings[0]


def given(take, frames=None, **options):
    return {"frames": take.positions if frames is None else frames, "times": take.seconds.tolist(), "options": options}


def in_fractions(positions):
    """Metres with y up, as MediaPipe would give them."""
    return ((positions * [200, -200, -200] + [320, 300, 0]) / [640, 480, 640]).astype(np.float32)


def as_objects(positions, **more):
    """`more` has a value for all points, or an array with one for each."""
    columns = dict(zip("xyz", np.moveaxis(positions, -1, 0), strict=False)) | more
    values = np.stack(np.broadcast_arrays(*columns.values()), axis=-1).tolist()
    return [[None if np.isnan(each[0]) else dict(zip(columns, each, strict=True)) for each in pose] for pose in values]


def as_mediapipe(take):
    """A Kinect's take in the joints of mediapipe-pose."""
    skeleton = kx.Skeleton.named("mediapipe-pose")
    nearest = {"index": "hand", "pinky": "hand", "thumb": "hand", "foot_index": "foot", "heel": "ankle"}
    names = [re.sub("(?<=t_).*", lambda part: nearest.get(part[0], part[0]), joint) for joint in skeleton.joints]
    sources = [take.skeleton.index(name if name in take.skeleton else "head") for name in names]
    return take.replace(positions=take.positions[:, sources], skeleton=skeleton)


def test_a_detector_describes_its_model(run, export, model):
    labels, kinds, bodies, skeleton = run(
        export(model), "return [detector.labels, detector.kinds, detector.bodies, detector.stream().skeleton]"
    )
    source = model.layout.source
    assert (labels, kinds, bodies) == (model.labels.tolist(), model.kinds, 1)
    assert skeleton == {"name": "kinect-v1", "joints": [*source.joints], "bones": [*map(list, source.bone_indices)]}


def test_current_scores_and_dropped_are_pythons_at_every_frame(run, export, model, take):
    times = take.seconds.copy()
    times[[50, 51, 300]] = [-1, times[49], times[298]]
    script = """const stream = detector.stream();
        return given.frames.map((frame, index) => {
            stream.push(frame, given.times[index]);
            return [stream.current, stream.scores, stream.dropped];
        })"""
    answers = run(export(model), script, {"frames": take.positions, "times": times.tolist()})
    stream = model.stream()
    for frame, time, (current, scores, dropped) in zip(take.positions, times, answers, strict=True):
        stream.push(frame, time)
        ours = stream.current and {name: getattr(stream.current, name) for name in current or ["label"]}
        assert current == (ours and pytest.approx(ours, abs=0.01))
        assert scores == pytest.approx(stream.scores, abs=0.01) and dropped == stream.dropped
    assert stream.dropped == 3 and len({current["label"] for current, _, _ in answers if current}) == 5


@pytest.mark.parametrize("mirrored", [False, True])
def test_fractions_of_a_picture_are_corrected_as_in_python(node, export, model, take, play, agree, mirrored):
    fractions = in_fractions(take.positions)
    ours = play(model.stream(up="-y"), correct_view(fractions, take.skeleton, SIZE, mirrored), take.seconds)
    folder = export(model)
    agree(node(folder, PLAY, given(take, fractions, imageSize=SIZE, mirrored=mirrored)), ours)
    pixels = correct_view(fractions, take.skeleton, SIZE, False)
    size = {"width": 640, "height": 480}
    agree(node(folder, PLAY, given(take, pixels, imageSize=size, mirrored=mirrored, up="-y")), ours)


def test_a_model_remembers_its_picture_unless_told_otherwise(node, export, model, take, play, agree):
    folder = export(replace(model, read_options=ReadOptions(image_size=SIZE, mirrored=True)))
    fractions = in_fractions(take.positions)
    ours = play(model.stream(up="-y"), correct_view(fractions, take.skeleton, SIZE, True), take.seconds)
    agree(node(folder, PLAY, given(take, fractions, up="-y")), ours)
    agree(node(folder, PLAY, given(take, imageSize=None, mirrored=False)), model.detect(take))


@pytest.mark.parametrize(("up", "axes"), [("z", [1, -3, 2]), ("-y", [1, -2, -3]), ("x", [2, -1, 3])])
def test_another_axis_may_point_up(node, export, model, take, agree, up, axes):
    turned = take.positions[..., np.abs(axes) - 1] * np.sign(axes)
    agree(node(export(model), PLAY, given(take, turned, up=up)), model.detect(take))


def test_another_trackers_landmarks_are_taken_as_they_come(run, export, model, take, play, agree):
    other = as_mediapipe(take)
    fractions = in_fractions(other.positions)
    visibility = np.random.default_rng(0).choice([0.29, 0.31], fractions.shape[:2], p=[0.03, 0.97])
    trusted = correct_view(np.where(visibility[..., None] > 0.3, fractions, np.nan), other.skeleton, SIZE, False)
    fractions[visibility < 0.3] = 0.9
    landmarks = as_objects(fractions, visibility=visibility)
    theirs = run(export(model), PLAY, given(take, landmarks, skeleton="mediapipe-pose", imageSize=SIZE))
    agree(theirs, play(model.stream(other.skeleton, "-y"), trusted, take.seconds))


def test_hands_are_seen_though_their_visibility_is_always_0(run, export, hand, agree):
    model, take = hand
    agree(run(export(model), PLAY, given(take, as_objects(take.positions, visibility=0))), model.detect(take))


@pytest.mark.parametrize("form", [as_objects, np.asarray])
def test_landmarks_that_would_be_upside_down_are_refused(node, export, hand, agree, form):
    model, take = hand
    model = replace(model, layout=replace(model.layout, up="y"))
    upright = take.replace(positions=take.positions * [640, -640], up="y")
    (landmarks,) = form(np.linspace([0.4, 0.1], [0.6, 0.9], 21)[None])
    script = """const stream = detector.stream();
        return [refusal(() => stream.push(given.landmarks, 0)), play(stream, given)]"""
    message, theirs = node(export(model), script, given(take, form(upright.positions)) | {"landmarks": landmarks})
    assert "imageSize" in message
    agree(theirs, model.detect(upright))


@pytest.mark.parametrize("trained_up", ["y", "-y"])
def test_a_named_tracker_has_its_usual_up_whatever_the_model_had(node, export, hand, agree, trained_up):
    model, take = hand
    folder = export(replace(model, layout=replace(model.layout, up=trained_up)))
    world = take.positions - np.nanmean(take.positions, axis=(0, 1))
    for frames in [take.positions, as_objects(640 * take.positions), as_objects(world)]:
        agree(node(folder, PLAY, given(take, frames, skeleton="mediapipe-hand")), model.detect(take))


def test_two_hands_swap_in_a_mirror_and_either_may_be_missing(node, export, hand, play, agree):
    model, take = hand
    events = model.detect(take)
    still = np.broadcast_to(take.positions[take.seen.all(axis=1)][0] + 0.3, take.positions.shape)
    pair = take.replace(positions=np.hstack([take.positions, still]), skeleton=Group(take.skeleton, 2, sided=True))
    model = kx.Detector(mirror=False).fit([pair], [[kx.Event(each.label, each.start, each.end) for each in events]])
    shown = correct_view(pair.positions, pair.skeleton, None, True).reshape(len(pair), 2, 21, -1)
    shown[100:140, 1] = shown[300:320, 0] = shown[500:510] = np.nan
    frames = [[None if np.isnan(body).all() else body for body in bodies] for bodies in shown]
    frames[100:140] = [bodies[:1] for bodies in frames[100:140]]
    corrected = correct_view(shown.reshape(pair.positions.shape), pair.skeleton, None, True)
    folder = export(model)
    agree(node(folder, PLAY, given(take, frames, mirrored=True)), play(model.stream(), corrected, take.seconds))
    assert "2 lists of points" in node(folder, "return refusal(() => detector.stream().push(given, 0))", still[0])


def test_every_way_to_say_that_nobody_is_seen_ends_the_action(node, export, model, take, new_streams, play, agree):
    end = take.seconds.searchsorted(new_streams.events[0][0].end)
    times = take.seconds[: end + 90].tolist()
    script = """const typed = given.frames.map((frame) => frame.map((point) => point && Float32Array.from(point)));
        return [null, undefined, [], Array(20).fill(null), Array(20).fill([0, 0, 0])].map((nobody) => {
            const stream = detector.stream();
            return given.times.flatMap((time, index) => stream.push(typed[index] ?? nobody, time));
        })"""
    ours = play(model.stream(), [*take.positions[:end], *np.full((90, 20, 3), np.nan)], times)
    for theirs in node(export(model), script, {"frames": take.positions[:end], "times": times}):
        agree(theirs, ours, fewest=1)


WRONG_FRAMES = {
    "'hello', time": 'list of points, not "hello"',
    "{ landmarks: frame }, time": "list of points",
    "frame.slice(3), time": "17 points.*kinect-v1 has 20 joints",
    "frame.flat(), time": "60 points",
    "[frame], time": "list of bodies",
    "Array(20).fill(1), time": r"A point is \[x, y\].*Not 1",
    "Array(20).fill([1]), time": r"Not \[1\]",
    "Array(20).fill({ left: 1 }), time": "A point is",
    "Array(20).fill([1, 2]), time": "trained in 3D",
    "withPoint7([1, 2]), time": r"Point 7 is \[1,2\]",
    "withPoint7({ x: 1, y: 2, z: 3 }), time": "Point 7 is",
    "withPoint7([1, 'two', 3]), time": 'Point 7 holds "two"',
    "withPoint7([1, 2n, 3]), time": "Point 7 holds bigint",
    "frame": "time is a number of seconds, not undefined",
    "frame, String(time)": "time is a number",
    "frame, NaN": "time is a number of seconds, not NaN",
    "frame, Infinity": "not Infinity",
    "frame, 1e11": "too large to be in seconds",
    "frame, Date.now()": "Divide milliseconds by 1000",
}


def test_a_wrong_frame_names_its_fault_and_the_stream_goes_on(run, export, model, take, agree):
    pushes = ", ".join(f"() => stream.push({arguments})" for arguments in WRONG_FRAMES)
    script = f"""const stream = detector.stream();
        const frame = Array.from({{ length: 20 }}, (_, joint) => [joint, 1, 2]);
        const withPoint7 = (point) => frame.map((each, joint) => (joint === 7 ? point : each));
        let messages;
        const events = given.frames.flatMap((right, index) => {{
            const time = given.times[index];
            if (index % 40 === 0) messages = [{pushes}].map(refusal);
            return stream.push(right, time);
        }});
        return [messages, [...events, ...stream.flush()], stream.dropped]"""
    messages, theirs, dropped = run(export(model), script, given(take))
    for message, cause in zip(messages, WRONG_FRAMES.values(), strict=True):
        assert re.search(cause, message)
    agree(theirs, model.detect(take))
    assert dropped == 0


def test_wild_numbers_are_treated_as_in_python(node, export, model, take, play, agree):
    frames = take.positions.copy()
    script = "const { frames } = given;"
    for index, (ours, theirs) in enumerate(
        {np.inf: "Infinity", np.nan: "NaN", -1e30: "-1e30", 1e18: "1e18"}.items(), 1
    ):
        frames[100 * index, 4] = ours
        script += f"frames[{100 * index}][4] = Array(3).fill({theirs});"
    agree(node(export(model), script + PLAY, given(take)), play(model.stream(), frames, take.seconds))


@pytest.mark.parametrize("placeholder", [0, -1])
@pytest.mark.parametrize("form", ["metres", "centred", "fractions"])
def test_lost_joints_may_be_placeholders(node, export, model, take, play, agree, form, placeholder):
    metres = take.positions - take.positions[:, :1] * (form == "centred")
    size = SIZE if form == "fractions" else None
    up = "-y" if size else "y"
    frames = in_fractions(metres) if size else metres
    lost = np.ix_(np.arange(len(take)) // 8 % 3 == 0, [6, 7, 10, 11])
    frames[lost] = np.nan
    ours = play(model.stream(up=up), correct_view(frames, take.skeleton, size, False), take.seconds)
    frames[lost] = placeholder
    agree(node(export(model), PLAY, given(take, frames, imageSize=size)), ours)


def test_milliseconds_are_named_at_the_tenth_frame_and_the_stream_goes_on(run, export, model, take, agree):
    script = """const stream = detector.stream();
        const push = (_, index) => refusal(() => stream.push(given.frames[0], 33 * index));
        const messages = Array.from({ length: 30 }, push);
        return [messages, play(stream, { ...given, times: given.times.map((time) => time + 1000) })]"""
    messages, theirs = run(export(model), script, given(take))
    assert "divide milliseconds by 1000" in messages.pop(9) and set(messages) == {"no error"}
    agree(theirs, model.detect(take.replace(times=take.seconds + 1000)))


SELDOM = {
    "in bursts": "stream.push(frame, 5 * index); stream.push(frame, 5 * index + 0.1)",
    "with nobody in view": "stream.push(null, 5 * index)",
    "flushing each time": "stream.push(frame, 5 * index); stream.flush()",
    "on a clock that restarts": "for (let tick = 0; tick < 10; tick++) stream.push(frame, tick / 2)",
    "as seldom in real time": "performance.now = () => 5000 * index; stream.push(frame, 5 * index)",
}


@pytest.mark.parametrize("how", SELDOM)
def test_pushing_now_and_then_is_no_mistake(node, export, model, take, how):
    script = f"""const stream = detector.stream();
        return refusal(() => given.forEach((frame, index) => {{ {SELDOM[how]}; }}))"""
    assert node(export(model), script, take.positions[[0] * 30]) == "no error"


WRONG_OPTIONS = {
    "'coco-17'": "options are an object",
    "{ image_size: [1, 1] }": 'no option "image_size".*imageSize',
    "{ skeleton: 'constructor' }": "no skeleton.*mediapipe-pose",
    "{ skeleton: 'mediapipe-hand' }": "mediapipe-hand does not fit.*lacks: hip_center",
    "{ up: 'down' }": 'up is one of.*"-y".*not "down"',
    "{ mirrored: 'no' }": "true or false",
    "{ imageSize: [0, 0] }": "both above 0",
    "{ imageSize: 0 }": "imageSize is",
    "{ imageSize: '640x480' }": "imageSize is",
}


def test_a_wrong_option_is_named(node, export, model):
    script = f"return [{', '.join(WRONG_OPTIONS)}].map((options) => refusal(() => detector.stream(options)))"
    for message, cause in zip(node(export(model), script), WRONG_OPTIONS.values(), strict=True):
        assert re.search(cause, message)


def test_streams_run_side_by_side_and_start_again_after_a_flush(run, export, model, new_streams, agree):
    script = """const streams = Array.from({ length: 6 }, () => detector.stream());
        const events = streams.map(() => []);
        for (let index = 0; given.some(({ times }) => index < times.length); index++) {
            if (index === 200) Array.from({ length: 100 }, () => detector.stream());  // the memory grows, and moves
            streams.forEach((stream, number) => {
                const { frames, times } = given[number % 2];
                if (index < times.length) events[number].push(...stream.push(frames[index], times[index]));
            });
        }
        streams.forEach((stream, number) => events[number].push(...stream.flush()));
        streams[0].close();
        streams[0].close();
        return [[...events, play(streams[1], given[0])], refusal(() => streams[0].flush())]"""
    found, message = run(export(model), script, [given(take) for take in new_streams.recordings])
    for number, theirs in enumerate(found):
        agree(theirs, model.detect(new_streams.recordings[number % 2]))
    assert message == "This stream is closed."


@pytest.mark.parametrize("ending", ["stream.close()", "gc(); await new Promise((resolve) => setTimeout(resolve))"])
def test_memory_does_not_grow_with_frames_or_with_streams_that_are_done(node, export, model, take, ending):
    script = f"""const {{ instantiate }} = WebAssembly;
        let memory;
        WebAssembly.instantiate = async (code) => {{
            const result = await instantiate(code);
            memory = result.instance.exports.memory;
            return result;
        }};
        const watched = await load();
        const sizes = [];
        for (let turn = 0; turn < 30; turn++) {{
            const stream = watched.stream();
            play(stream, given);
            {ending};
            sizes.push(memory.buffer.byteLength);
        }}
        return sizes"""
    sizes = node(export(model), script, given(take))
    assert sizes[-1] == sizes[9]


def test_the_example_in_the_docs_counts(node, export, model, take):
    page = (Path(__file__).parents[2] / "docs" / "export.md").read_text()
    example = re.search(r"```js\nimport .*?\n(.*?)```", page, re.DOTALL)[1]
    script = f"""const video = {{ videoWidth: 640, videoHeight: 480 }};
        const shown = [];
        const show = (label) => shown.push(label);
        {{ {example}; given.frames.forEach((frame, index) => onPicture(frame, 1000 * given.times[index])); }}
        return shown"""
    landmarks = as_objects(in_fractions(as_mediapipe(take).positions), visibility=0.9)
    shown = node(export(model), script, given(take, landmarks))
    assert shown[:8] == [event.label for event in model.detect(take)][:8]
