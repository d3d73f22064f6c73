import warnings

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.datasets import simulated
from kinelex.io import ReadOptions
from kinelex.io.labels import Mark, write_labels
from kinelex.project.intervals import FileClock

pytestmark = pytest.mark.filterwarnings("error::kinelex.KinelexWarning")
SKELETON = kx.Skeleton(["nose", "tail"])


@pytest.fixture
def put(tmp_path):
    """Write recordings of 300 frames, each unlike the others, and perhaps a label table."""
    random = np.random.default_rng(0)

    def write(*names, table=None, people=(None,), **clock):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            clock = clock or {"fps": 30}
            tracks = [
                kx.Recording(random.normal(100 * at, 10 / (1 + at), (300, 2, 3)), SKELETON, person=person, **clock)
                for at, person in enumerate(people)
            ]
            kx.write(tracks, tmp_path / name)
        if table:
            (tmp_path / "labels.csv").write_text(table.replace(" | ", "\n"))
        return tmp_path

    return write


def created(path):
    path.parent.mkdir(exist_ok=True)
    return path


def spans(events):
    return [(event.label, round(event.start, 3), round(event.end, 3)) for event in events]


@pytest.mark.parametrize(
    ("names", "layout", "subjects"),
    [
        (["bow/a.csv", "wave/a.csv"], None, [None, None]),
        (["bow/s1/a.csv", "wave/s2/a.csv"], None, ["s1", "s2"]),
        (["p01/bow/a.csv", "p02/wave/a.csv"], None, ["p01", "p02"]),
        (["bow/take_s1.csv", "wave/s2-take.csv"], None, ["s1", "s2"]),
        (["bow/take_s1.csv", "wave/reps2.csv"], None, [None, None]),
        (["left/bow/a.csv", "right/wave/a.csv"], "subject/label", ["left", "right"]),
        (["day1/bow/a.csv", "day2/wave/a.csv"], "*/label", [None, None]),
    ],
)
def test_folders_give_labels_and_subjects(put, names, layout, subjects):
    corpus = project.load(put(*names, "Background/idle.csv"), layout=layout)
    assert corpus.annotations == [[], "bow", "wave"]
    assert corpus.subjects.tolist()[1:] == subjects


@pytest.mark.parametrize(
    ("names", "table", "said"),
    [
        (["bow/one/a.csv", "wave/two/a.csv"], None, "--layout subject/label"),
        (["bow/a.csv", "loose.csv"], None, r"no label's folder: loose\.csv"),
        (["a.csv", "b.csv"], "file,label | a.csv,bow", r"no label in .*labels\.csv: b\.csv"),
        (["a.csv"], "file,label,start,end | a.csv,x,9,10.3", "0.30 s after"),
    ],
)
def test_whatever_is_assumed_or_left_out_is_said(put, names, table, said):
    with pytest.warns(kx.KinelexWarning, match=said):
        project.load(put(*names, table=table))


def test_other_files_and_duplicates_are_noted(put):
    folder = put("bow/a.csv")
    (folder / "bow/b.csv").write_bytes((folder / "bow/a.csv").read_bytes())
    for name in ("bow/a.mp4", "model.klx", ".DS_Store"):
        (folder / name).write_bytes(b"\0")
    with pytest.warns(kx.KinelexWarning) as notes:
        project.load(folder)
    assert [str(note.message).endswith(end) for note, end in zip(notes, ["a.mp4.", "b.csv."], strict=True)] == [1, 1]


def test_all_problems_come_in_one_go(put):
    rows = "a.csv,High wave,1,2 | a.csv,highwave,3,4 | a.csv,x,20,21 | gone.csv,x,1,2 | b.csv,x,1,2 | c.csv,x,1,2"
    folder = put("a.csv", "gone_2.csv", table=f"file,label,start,end | {rows}")
    (folder / "b.csv").write_text("time,nose_x,nose_y\n0,1,2\n1,oops,3\n")
    (folder / "c.csv").touch()
    with warnings.catch_warnings(action="ignore"), pytest.raises(kx.KinelexError) as error:
        project.load(folder)
    heading, *lines = str(error.value).splitlines()
    expected = [
        "line 5: there is no recording gone.csv",
        "case or spaces",
        "line 4: 'x' at 20",
        "b.csv, line 3",
        "c.csv",
    ]
    assert heading == "5 problems."
    assert [sum(part in line for line in lines) for part in expected] == [1] * 5


def test_files_with_the_same_problem_share_a_line(put):
    folder = put("a.csv", "b.csv", table="file,label,start,end | a.csv,x,1,2 | b.csv,x,1,2", fps=None)
    with pytest.raises(kx.KinelexError, match=r"^.*a\.csv; .*b\.csv: .*--fps\.$"):
        project.load(folder)


def test_an_empty_folder_and_an_event_in_a_gap_are_noted(put):
    times = np.r_[0:150, 300:450] / 30
    folder = put("a.csv", table="file,label,start,end | a.csv,x,1,2 | a.csv,y,6,7", times=times)
    (folder / "bow").mkdir()
    with pytest.warns(kx.KinelexWarning) as notes:
        assert spans(project.load(folder, repetitions=2).events[0]) == [("x", 1, 2)]
    assert all(part in str(note.message) for part, note in zip(["bow", "'y' at 6 s", "nothing"], notes, strict=True))


def test_only_the_annotated_span_teaches_background(put):
    rows = "a.csv,x,2,3 | a.csv,x,5,6 | b.csv,x,2,3 | b.csv,background,, | c.csv,x,2,3 | c.csv,background,7,8"
    corpus = project.load(put("a.csv", "b.csv", "c.csv", "background/d.csv", table=f"file,label,start,end | {rows}"))
    labelled = corpus.labelled().recordings
    assert [len(each) for each in corpus.recordings] == [300] * 4
    assert [tuple(np.round(each.span, 6)) for each in labelled] == [(2, 6), (0, 10), (0, 10), (2, 8)]
    assert [len(events) for events in corpus.events] == [2, 1, 0, 1]
    assert [len(events) for events in corpus.annotations] == [2, 2, 0, 2]


def test_points_take_a_second_and_overlaps_are_kept(put):
    folder = put("a.csv", table="file,label,start,end | a.csv,x,1,3 | a.csv,x,1,3 | a.csv,y,2,4 | a.csv,z,6,6")
    with pytest.warns(kx.KinelexWarning, match="point events|overlap at 2 s"):
        [events] = project.load(folder).annotations
    assert spans(events) == [("x", 1, 3), ("y", 2, 4), ("z", 5.5, 6.5)]


@pytest.mark.parametrize("suffix", [".csv", ".eaf", ".boris"])
@pytest.mark.parametrize(
    "clock",
    [{"fps": 29.97}, {"fps": 120}, {"times": np.r_[0, np.random.default_rng(1).uniform(0.02, 0.06, 299).cumsum()]}],
)
def test_a_round_trip_is_exact_to_the_frame(put, suffix, clock):
    folder = put("day 1/a.csv", **clock)
    times = kx.read(folder / "day 1/a.csv")[0].times.tolist()
    events = [kx.Event("=é", times[at], times[at + 7]) for at in range(1, 290, 7)]
    write_labels(folder / f"labels{suffix}", [Mark.of("day 1/a.csv", event) for event in events])
    assert project.load(folder).annotations == [events]
    assert project.load(folder, tiers=["of the lab's own files"]).annotations == [events]


@pytest.mark.parametrize("clock", [{"fps": 25}, {"fps": None}, {"times": np.arange(300) ** 1.2 / 90}])
def test_frames_count_from_zero_and_exclude_the_end(put, clock):
    folder = put("a.csv", table="file,label,start_frame,end_frame | a.csv,x,10,20 | a.csv,y,290,300", **clock)
    whole, (first, last) = kx.read(folder / "a.csv")[0], project.load(folder).clips().recordings
    np.testing.assert_array_equal(first.positions, whole.positions[10:20])
    np.testing.assert_array_equal(last.positions, whole.positions[290:])


def test_frames_keep_their_place_without_a_rate(put):
    corpus = project.load(put("a.csv", table="file,label,start_frame,end_frame | a.csv,x,10,20", fps=None))
    assert len(corpus.recordings[0]) == 300
    assert spans(corpus.events[0]) == [("x", 10, 20)]


def test_frames_of_an_uneven_clock_that_starts_late_are_the_videos():
    times = (135 + np.arange(300) + np.resize([0, 0.2, 0, -0.2], 300)) / 30
    track = kx.Recording(np.zeros((300, 2, 3)), SKELETON, times=times)
    clock = FileClock([track])
    assert clock.event(Mark("a", "x", 146, 155, in_frames=True), track) == kx.Event("x", times[11], times[20])
    assert clock.frame_at(times[11]) == 146


def test_labels_in_seconds_ask_for_a_rate(put):
    folder = put("a.csv", table="file,label,start,end | a.csv,x,1,2", fps=None)
    with pytest.raises(kx.KinelexError, match="--fps"):
        project.load(folder)
    assert len(project.load(folder, project.Reader(ReadOptions(fps=20))).clips().recordings[0]) == 20


@pytest.mark.parametrize("name", ["Day1.MP4", "day1", r"C:\lab\day1.avi", "DAY1DLC_resnet50.csv"])
def test_a_recording_is_found_by_its_video(put, name):
    corpus = project.load(put("poses/day1DLC_resnet50.csv", table=f"file,label | {name},x"))
    assert corpus.annotations == ["x"]


@pytest.mark.parametrize(("name", "said"), [("a.csv", "could be any of"), ("three/a.csv", "there is no recording")])
def test_a_name_is_never_guessed(put, name, said):
    folder = put("one/a.csv", "two/a.csv", "three/b.csv", table=f"file,label | {name},x")
    with warnings.catch_warnings(action="ignore"), pytest.raises(kx.KinelexError, match=said):
        project.load(folder)


@pytest.mark.parametrize(
    ("recording", "source", "names", "data"),
    [
        ("alice/take1.csv", "labels.csv", ["bob/take1.csv"], "."),
        ("alice/take1.csv", "labels.csv", ["bob/take1.mp4"], "."),
        ("alice/take1.csv", "labels.csv", [r"C:\lab\bob\take1.csv"], "."),
        ("alice/take1.csv", "labels.csv", ["/lab/alice/take1.mp4", "/lab/bob/take1.mp4"], "."),
        ("s01/take1.csv", "labels.csv", ["/x/s02/take1.mp4"], "."),
        ("poses/day 1/take1.csv", "labels.csv", [r"D:\study\Day 2\videos\take1.mp4"], "."),
        ("alice/day1/take1.csv", "labels.csv", ["bob/day1/take1.csv"], "."),
        ("poses/alice/take1.csv", "labels.csv", ["videos/bob/take1.mp4"], "."),
        ("alice/take1.csv", "labels.csv", ["bob/take1.csv"], "alice"),
        ("alice/take1.csv", "labels.csv", ["bob/take1.csv"], "alice/take1.csv"),
        ("alice/take1.csv", "bob/labels.csv", ["../alice/take1.csv", "take1.csv"], "."),
    ],
)
def test_a_missing_recordings_labels_never_go_to_its_namesake(put, recording, source, names, data):
    folder = put(recording)
    write_labels(created(folder / source), [Mark(name, "x", at, at + 1) for at, name in enumerate(names)])
    with pytest.raises(kx.KinelexError, match=r"there is no recording|has no labels for"):
        project.load(folder / data, labels=[folder / source])


@pytest.mark.parametrize(
    ("recording", "source", "name"),
    [
        ("poses/bob/take1.csv", "labels.csv", "videos/bob/take1.mp4"),
        ("bob/poses/take1.csv", "labels.csv", "bob/raw_videos/take1.mp4"),
        ("bob/take1.csv", "labels.csv", "/old/lab/bob/take1.csv"),
        ("take1.csv", "labels.csv", "/old/lab/take1.csv"),
        ("bob/take1.csv", "second coder/labels.csv", "take1.csv"),
    ],
)
def test_a_recording_is_found_after_a_move_or_apart_from_its_video(put, recording, source, name):
    folder = put(recording)
    write_labels(created(folder / source), [Mark(name, "x")])
    assert project.load(folder).annotations == ["x"]


@pytest.mark.parametrize("name", [r"D:\Users\alice\Desktop\take1.mp4", "/x/study/take1.mp4", "/x/s1/take1.mp4"])
def test_a_video_in_a_folder_of_another_name_is_matched_with_a_note(put, name):
    folder = put("s01/take1.csv", table=f"file,label | {name},x")
    with pytest.warns(kx.KinelexWarning, match="for the recordings in .*s01"):
        assert project.load(folder).annotations == ["x"]


@pytest.mark.parametrize("other", ["a.eaf", "events.boris"])
def test_an_action_that_two_files_label_never_counts_twice(put, other):
    folder = put("a.csv", table="file,label,start_frame,end_frame | a.csv,x,17,55")
    write_labels(folder / other, [Mark("a.csv", "x", 17 / 30, 55 / 30), Mark("a.csv", "x", 55 / 30, 3)])
    assert [round(30 * event.start) for event in project.load(folder).events[0]] == [17, 55]

    write_labels(folder / other, [Mark("a.csv", "x", 0.6, 1.9)])
    with pytest.raises(kx.KinelexError, match="would count twice"):
        project.load(folder)
    assert len(project.load(folder, labels=[folder / "labels.csv"]).events[0]) == 1


def test_a_table_beside_a_recording_is_not_taken_to_be_about_it(put):
    folder = put("day2.csv", table="file,label | day1.csv,x")
    with pytest.raises(kx.KinelexError, match="no labels for day2"):
        project.load(folder / "day2.csv")
    with pytest.warns(kx.KinelexWarning, match="taken to be day2"):
        assert project.load(folder / "day2.csv", labels=[folder / "labels.csv"]).annotations == ["x"]


@pytest.mark.parametrize("table", [None, "file,label,start,end | x/a.csv,x,1,2"])
def test_all_people_teach_when_asked(put, table):
    corpus = project.load(put("x/a.csv", people=(7, 9), table=table), project.Reader(person="all"))
    assert [clip.person for clip in corpus.clips().recordings] == [7, 9]


def test_labels_go_to_their_person(put):
    table = "file,label,start,end,person,subject | a.csv,x,1,2,7,s1 | a.csv,y,1,2,9,s2"
    corpus = project.load(put("a.csv", people=(7, 9), table=table))
    assert [(each.person, each.subject) for each in corpus.recordings] == [(7, "s1"), (9, "s2")]
    assert [events[0].label for events in corpus.annotations] == ["x", "y"]
    assert project.load(put(), project.Reader(person="9")).clips().annotations == ["y"]
    with pytest.raises(kx.KinelexError, match="no body '8'"):
        project.load(put(table=table.replace("7", "8")))


def test_the_main_person_is_used_where_not_every_file_holds_a_group(put):
    put("x/b.csv")
    folder = put("x/a.csv", people=(7, 9))
    with pytest.warns(kx.KinelexWarning, match="--person"):
        assert project.load(folder).recordings[0].person == 7
    assert project.load(folder, project.Reader(person="main")).recordings[0].person == 7
    (folder / "x/b.csv").unlink()
    assert project.load(folder, project.Reader(person="9")).recordings[0].person == 9


@pytest.mark.parametrize("fps", [30, None])
@pytest.mark.parametrize("repetitions", [4, "auto"])
def test_takes_are_split_into_examples(tmp_path, repetitions, fps):
    (tmp_path / "squat").mkdir()
    take = simulated.takes(["squat"], subjects=1, repetitions=4).recordings[0]
    kx.write(take.replace(fps=fps), tmp_path / "squat/take.csv")
    corpus = project.load(tmp_path, repetitions=repetitions)
    assert corpus.clips().annotations == ["squat"] * 4
    (taught,) = corpus.labelled().recordings
    assert (len(taught) == len(take)) == (repetitions != "auto" or fps is None)  # its ends may hide repetitions


def test_a_split_is_not_taken_for_labels(tmp_path, clips):
    for split, clip in zip(("train", "test"), clips.recordings, strict=False):
        (tmp_path / split / "wave").mkdir(parents=True)
        kx.write(clip, tmp_path / split / "wave/take.csv")
    with pytest.raises(kx.KinelexError, match="test, train are a split"):
        project.load(tmp_path)
    assert project.load(tmp_path, layout="*/label").annotations == ["wave", "wave"]


def test_a_workbook_in_the_folder_gives_the_labels(put):
    import openpyxl

    book = openpyxl.Workbook()
    for row in (["file", "label", "startMs", "endMs"], ["a.csv", "x", 1500, 3000]):
        book.active.append(row)
    book.save(put("a.csv") / "labels.xlsx")
    assert spans(project.load(put()).events[0]) == [("x", 1.5, 3)]


def test_animals_are_not_called_people(put):
    put("x/b.csv")
    folder = put("x/a.csv", people=(7, 9))
    with pytest.warns(kx.KinelexWarning, match="main or labelled body of"):
        project.load(folder)
    with pytest.raises(kx.KinelexError, match="no body '8'"):
        project.Reader(person="8")(folder / "x/a.csv")
