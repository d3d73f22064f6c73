"""Every way of writing a clock gives the seconds of the video."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import kinelex as kx
from kinelex.io import read_many

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

FRAMES = np.arange(90)
HAND = np.random.default_rng(0).uniform(0.1, 0.3, (21, 3)) + np.sin(FRAMES / 9)[:, None, None] * 0.05
COLUMNS = [f"{axis}{joint}" for joint in range(21) for axis in "xyz"]


def wide(poses=HAND, **first):
    return [[*first, *COLUMNS], *([*cells, *pose.flat] for *cells, pose in zip(*first.values(), poses, strict=False))]


def long(poses=HAND, **first):
    rows = zip(*first.values(), poses, strict=False)
    points = ([*cells, joint, *point] for *cells, pose in rows for joint, point in enumerate(pose))
    return [[*first, "landmark", *"xyz"], *points]


def long_in_order(poses=HAND, **first):
    return [row[:-4] + row[-3:] for row in long(poses, **first)]


def records(poses=HAND, **first):
    rows = zip(*(np.asarray(column).tolist() for column in first.values()), poses.tolist(), strict=False)
    return [dict(zip([*first, "landmarks"], row, strict=True)) for row in rows]


@pytest.fixture(params=[wide, long, long_in_order, records])
def read(request, save):
    """A function from poses and their stamps to the people read, in each layout."""
    name = "a.json" if request.param is records else "a.csv"
    return lambda poses=HAND, fps=None, **first: kx.read(save(name, request.param(poses, **first)), fps=fps)


def time_of_day(seconds):
    return [f"{int(each // 3600 % 24):02}:{int(each // 60 % 60):02}:{each % 60:06.3f}" for each in seconds]


@pytest.mark.parametrize(
    ("column", "stamps", "rate"),
    [
        ("time", 1.7e9 + FRAMES / 25, 25),
        ("timestamp", 40 * FRAMES, 25),
        ("timestamp_us", 40_000 * FRAMES, 25),
        ("t", 10**15 + 40_000_000 * FRAMES, 25),
        ("time", FRAMES / 30 / 60, 30),
        ("time", FRAMES / 10 / 60, 10),
        ("Time (min)", FRAMES / 5 / 60, 5),
        ("time", FRAMES / 30 / 3600, 30),
        ("time", 45_000.5 + FRAMES / 30 / 86_400, 30),
        ("time", FRAMES / 0.3, 300),
        ("time", (FRAMES / 0.3).round(), 300),
        ("time", FRAMES / 500, 500),
        ("time", FRAMES / 1000, 1000),
        ("time_s", FRAMES, 1),
    ],
)
def test_any_unit_gives_seconds(read, column, stamps, rate):
    (clip,) = read(**{column: stamps})
    assert_allclose(clip.times, FRAMES / rate, atol=0.2 / rate)


@pytest.mark.parametrize("step", [1, 2])
def test_a_counter_named_time_counts_frames(read, step):
    assert read(time=step * FRAMES)[0].times is None
    assert_allclose(read(time=step * FRAMES, fps=30)[0].times, step * FRAMES / 30)


def test_fps_picks_the_unit_but_does_not_replace_a_true_clock(read):
    assert read(time=2 * FRAMES, fps=500)[0].fps == pytest.approx(500)
    assert read(time=FRAMES / 5 / 60, fps=5)[0].fps == pytest.approx(5)
    assert read(time=FRAMES / 25, fps=99)[0].fps == pytest.approx(25)


@pytest.mark.parametrize("rate", [15, 30, 60])
@pytest.mark.parametrize("more", [{}, {"frame": FRAMES}, {"hand": ["Left"] * 90}, {"person": [1] * 90}])
def test_times_rounded_to_a_tenth_keep_one_hand_and_all_its_frames(read, rate, more):
    (clip,) = read(time=(FRAMES / rate).round(1), **more)
    assert_allclose(clip.positions, HAND, rtol=1e-6)
    assert_allclose(clip.times, FRAMES / rate, atol=0.03)


@pytest.mark.parametrize("more", [{}, {"hand": ["Left", "Right"] * 90}])
def test_rounded_times_keep_two_hands_apart(read, more):
    both = np.stack([HAND, HAND * 0.9 + 0.5], axis=1).reshape(-1, 21, 3)
    first, second = read(both, time=np.repeat((FRAMES / 30).round(1), 2), **more)
    assert_allclose(first.positions, HAND, rtol=1e-6)
    assert_allclose(second.times, FRAMES / 30, atol=0.03)


def test_whole_seconds_are_shared_among_their_frames_and_a_gap_stays(save):
    stamps = FRAMES // 10 + 20 * (FRAMES >= 50)
    (clip,) = kx.read(save("a.csv", wide(time=stamps)))
    assert_allclose(clip.times, FRAMES / 10 + 20 * (FRAMES >= 50))


def test_times_that_never_advance_are_no_clock(save):
    path = save("a.csv", wide(time=0 * FRAMES))
    assert kx.read(path)[0].times is None
    assert kx.read(path, fps=10)[0].times[-1] == pytest.approx(8.9)


@pytest.mark.parametrize("layout", [wide, long])
@pytest.mark.parametrize(
    "stamps",
    [
        lambda seconds: time_of_day(86_399 + seconds),
        lambda seconds: (86_399 + seconds) % 86_400,
        lambda seconds: [f"2026-10-25 {each}" for each in time_of_day(7200 + (3599 + seconds) % 3600)],
        lambda seconds: [
            f"2026-10-25T{each}{'+02:00' if each > '02:30' else '+01:00'}"
            for each in time_of_day(7200 + (3599 + seconds) % 3600)
        ],
    ],
    ids=["midnight", "seconds of the day", "end of summer time", "with zones"],
)
def test_a_wall_clock_that_goes_back_goes_on_and_keeps_a_pause(save, layout, stamps):
    seconds = FRAMES / 20 + 5 * (FRAMES >= 20)
    (clip,) = kx.read(save("a.csv", layout(time=stamps(seconds))))
    assert_allclose(clip.times, seconds, atol=1e-4)


@pytest.mark.parametrize("more", [{}, {"person": [1] * 90}, {"hand": ["Left"] * 90}])
@pytest.mark.parametrize(
    "stamps", [{"time": FRAMES % 40 / 30}, {"frame": FRAMES % 40}, {"frame": FRAMES % 40, "time": FRAMES % 40 / 30}]
)
def test_an_appended_recording_follows_the_first(read, stamps, more):
    (clip,) = read(**stamps, **more, fps=30)
    assert_allclose(clip.positions, HAND, rtol=1e-6)
    assert_allclose(clip.times, FRAMES / 30, atol=1e-6)


def test_rows_sorted_by_person_or_by_joint_are_no_restart(read, save):
    both = np.concatenate([HAND, HAND * 0.9 + 0.5])
    first, second = read(both, frame=np.tile(FRAMES, 2), track_id=np.repeat([4, 5], 90), fps=30)
    assert (len(first), second.seen.all()) == (90, True)
    header, *rows = long(frame=FRAMES)
    (clip,) = kx.read(save("b.csv", [header, *sorted(rows, key=lambda row: row[1])]))
    assert_allclose(clip.positions, HAND, rtol=1e-6)


def test_frames_listed_in_the_order_of_their_names_are_sorted(save):
    order = sorted(FRAMES, key=str)
    (clip,) = kx.read(save("a.csv", wide(HAND[order], frame=order)))
    assert_allclose(clip.positions, HAND, rtol=1e-6)


@pytest.mark.parametrize(
    "stamps",
    [
        {"time": 4.5 + FRAMES / 30},
        {"time_ms": 4500 + FRAMES / 0.03},
        {"frame": 135 + FRAMES},
        {"frame": 135 + FRAMES, "time": 4.5 + FRAMES / 30},
        {"frame": FRAMES, "time": 4.5 + FRAMES / 30},
        {"frame": 135 + FRAMES, "time": 1.7e9 + FRAMES / 30},
    ],
)
def test_a_late_start_keeps_its_place_in_the_video(read, stamps):
    assert_allclose(read(**stamps, fps=30)[0].times, 4.5 + FRAMES / 30, atol=1e-3)


def test_yolo_frames_that_begin_hours_into_the_video_keep_their_place(save):
    for frame in range(3):
        points = " ".join(map(str, HAND[frame, :17, :2].flat))
        path = save(f"night/cam_{216_001 + frame}.txt", f"0 0.2 0.2 0.3 0.3 {points}\n")
    assert_allclose(kx.read(path.parent, fps=30)[0].times, 7200 + np.arange(3) / 30)


@pytest.mark.parametrize("layout", [wide, records])
@pytest.mark.parametrize("order", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d"])
@pytest.mark.parametrize("pause", [1800, 12 * 3600, 2 * 86_400 + 60])
def test_a_pause_over_midnight_keeps_its_length_however_the_date_is_written(save, layout, order, pause):
    seconds = FRAMES / 20 + pause * (FRAMES >= 20)
    moments = [datetime(2024, 2, 1, 23, 50) + timedelta(seconds=each) for each in seconds]
    stamps = [f"{moment:{order} %H:%M:%S.%f}" for moment in moments]
    (clip,) = kx.read(save("a.json" if layout is records else "a.csv", layout(time=stamps)))
    assert_allclose(clip.times, seconds, atol=1e-4)


def test_midnight_on_a_twelve_hour_clock_with_dates_is_no_pause(save):
    moments = [datetime(2024, 2, 1, 23, 59, 58) + timedelta(seconds=each) for each in FRAMES / 20]
    (clip,) = kx.read(save("a.csv", wide(time=[f"{moment:%d/%m/%Y %I:%M:%S.%f}" for moment in moments])))
    assert_allclose(clip.times, FRAMES / 20, atol=1e-4)


def test_a_late_entry_in_yolo_frames_keeps_its_place(samples):
    (clip,) = kx.read(samples / "built/yolo_late_entry", fps=10)
    assert_allclose(clip.times, np.arange(60, 100) / 10)
    assert kx.read(samples / "built/yolo_late_entry")[0].numbers[0] == 60


@pytest.mark.parametrize("more", [{}, {"person": [1] * 10}])
def test_bad_times_are_dropped_and_counted_and_a_gap_stays_a_gap(save, more):
    times = [-1, 0, 0.1, 0.1, 0.2, 0.3, 0.15, 0.4, 10.4, 10.5]
    with pytest.warns(kx.KinelexWarning, match="dropped 3 frames"):
        (clip,) = kx.read(save("a.csv", wide(time=times, **more)))
    assert (clip.times.tolist(), clip.dropped) == ([0, 0.1, 0.2, 0.3, 0.4, 10.4, 10.5], 3)


def test_a_clip_too_short_to_show_its_unit_has_that_of_the_project(save):
    paths = [save("a.csv", wide(time=FRAMES * 40)), save("b.csv", wide(time=[0, 2000]))]
    assert read_many(paths)[1][0].times.tolist() == [0, 2]


@given(st.sampled_from([0.2, 1, 30, 300, 700]), st.floats(0, 3000))
def test_our_csv_keeps_any_rate_and_start(tmp_path_factory, rate, start):
    path = tmp_path_factory.getbasetemp() / "clock.csv"
    clip = kx.Recording(HAND, kx.Skeleton.named("mediapipe-hand"), times=start + FRAMES / rate, up="-y")
    kx.write(clip, path)
    assert_array_equal(kx.read(path)[0].times, clip.times)


@given(st.lists(st.integers(6, 30), min_size=1, max_size=4))
def test_a_recording_in_python_keeps_every_lap_of_its_clock(lengths):
    times = np.concatenate([np.arange(length) / 10 for length in lengths])
    clip = kx.Recording(np.ones((len(times), 1, 2)), kx.Skeleton(["a"]), times=times)
    assert_allclose(clip.times, np.arange(len(times)) / 10)


def twelve_hours(each):
    hour = int(each[:2])
    return f"{(hour - 1) % 12 + 1}{each[2:]} {'AM' if hour < 12 else 'PM'}"


@pytest.mark.parametrize("start", [12 * 3600 - 1, 13 * 3600 - 1, 24 * 3600 - 1])
@pytest.mark.parametrize(
    "spelled", [str, twelve_hours, "27/10/2026 {}".format, "0 days {}".format, "2026-10-27T{}".format]
)
def test_times_of_day_in_any_spelling(read, spelled, start):
    (clip,) = read(timestamp=[spelled(each) for each in time_of_day(start + FRAMES / 20)])
    assert_allclose(clip.times, FRAMES / 20, atol=1e-4)


@pytest.mark.parametrize("stamps", [time_of_day(50_000 + FRAMES / 10), 1_700_000_000 + FRAMES // 10])
def test_a_clock_without_a_header_is_no_class(save, stamps):
    rows = wide(time=stamps)[1:]
    rows[0][1:] = [""] * len(COLUMNS)
    contents = kx.io.read_file(save("a.csv", rows), kx.io.ReadOptions(kx.Skeleton.named("mediapipe-hand")))
    assert_allclose(contents.people[0].times, FRAMES / 10, atol=1e-4)
    assert not contents.examples


@pytest.mark.parametrize("layout", [wide, long])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_an_appended_recording_may_bring_its_header(save, layout, mark):
    text = mark + save("a.csv", layout(time=FRAMES / 30)).read_text()
    (clip,) = kx.read(save("a.csv", text + text))
    assert_allclose(clip.positions, np.concatenate([HAND, HAND]), rtol=1e-6)
    assert_allclose(clip.times, np.arange(180) / 30, atol=1e-6)
