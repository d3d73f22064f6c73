from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest

import kinelex as kx
from kinelex import project
from kinelex.io import ReadOptions
from kinelex.io.labels import Mark, write_labels
from kinelex.live.hub import Hub
from kinelex.live.intake import Intake
from kinelex.live.messages import Frame
from kinelex.live.studio import take as journals
from kinelex.live.studio import trash
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.listing import Listing
from kinelex.live.studio.performer import performance
from kinelex.live.studio.stage import Stage
from kinelex.live.transports.replay import frames_of, introduce

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

FIRST, SECOND = "takes/take-001.csv", "takes/take-002.csv"


def labels(folder):
    return project.load(folder.root).clips().annotations


def stage_for(recording):
    introduce(session := Hub(None).open([].append), recording)
    return Stage(session, session.intake)


def label(folder, file, events):
    folder.label(file, events, folder.open(file).version)


def journal_of(folder, *people, label="wave", **plan):
    stage = stage_for(people[0])
    journal = journals.TakeJournal(folder.path(journals.JOURNAL), journals.TakePlan(folder.new_name(), label, **plan))
    for frame in sorted((frame for each in people for frame in frames_of(each, 1.7e9)), key=lambda frame: frame.time):
        journal.add(frame, stage)
    journal.close()
    return folder.path(journals.JOURNAL)


def performed(take, times):
    intake = Intake(ReadOptions(take.skeleton))
    intake.dims = take.dims
    return performance([[Frame(*each, None) for each in zip(times, take.positions, strict=True)]], intake)


def test_deleted_takes_teach_nothing_and_come_back_whole(filled):
    before = filled.path(FIRST).read_bytes(), filled.open(FIRST).events
    filled.trash.delete_take(FIRST)
    assert labels(filled) == ["squat"] * 3
    filled.trash.delete_take(SECOND)
    reopened = Folder(filled.root)
    assert (Listing.of(reopened).takes, reopened.new_name()) == ([], "takes/take-003.csv")
    reopened.trash.restore(next(take["bin"] for take in reopened.trash.listing() if take["files"] == [FIRST]))
    assert (reopened.path(FIRST).read_bytes(), reopened.open(FIRST).events) == before
    assert [take["files"] for take in reopened.trash.listing()] == [[SECOND]]


@pytest.mark.parametrize("failing", [0, 1, 2])
def test_a_crash_at_any_step_of_deleting_loses_nothing(filled, monkeypatch, failing):
    steps = iter(range(3))

    def crashing(real):
        def step(*arguments):
            if next(steps) == failing:
                raise KeyboardInterrupt
            return real(*arguments)

        return step

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trash, "write_labels", crashing(trash.write_labels))
        patch.setattr(trash.LabelEditor, "save", crashing(trash.LabelEditor.save))
        patch.setattr(Path, "rename", crashing(Path.rename))
        filled.trash.delete_take(FIRST)
    assert "squat" in labels(filled)
    for take in filled.trash.listing():
        filled.trash.restore(take["bin"])
    assert sorted(labels(filled)) == ["squat"] * 3 + ["wave"] * 3


def test_a_journal_cut_anywhere_is_recovered_up_to_there(folder, takes):
    take, path = takes.recordings[0], journal_of(folder, takes.recordings[0])
    path.write_bytes(path.read_bytes()[:-30])
    saved = folder.open(journals.finish(folder))
    np.testing.assert_array_equal(saved.recording.positions, take.positions[:-1])
    assert [event.start for event in saved.events] == pytest.approx([e.start for e in takes.annotations[0]], abs=0.5)
    assert journals.finish(folder) is None


def test_finishing_twice_makes_one_take(folder, takes):
    path = journal_of(folder, takes.recordings[0])
    text = path.read_bytes()
    journals.finish(folder)
    path.write_bytes(text)
    journals.finish(folder)
    assert labels(folder) == ["wave"] * 3


def test_a_take_of_a_state_is_one_stretch(folder, takes):
    journal_of(folder, takes.recordings[0], kind="state")
    (event,) = folder.open(journals.finish(folder)).events
    assert (event.start, event.end) == pytest.approx(takes.recordings[0].span, abs=0.002)


def test_a_take_of_nobody_is_refused_and_blocks_no_other(folder, takes):
    take = takes.recordings[0]
    journal_of(folder, take.replace(positions=take.positions * np.nan))
    with pytest.raises(kx.KinelexError, match="Nobody was seen"):
        journals.finish(folder)
    journal_of(folder, take)
    assert journals.finish(folder)


def test_the_performer_is_kept_rather_than_a_bystander_or_a_passer_by(folder, takes):
    take = takes.recordings[0]
    still = take.replace(positions=np.broadcast_to(take.positions[0] * 1.1, take.positions.shape), person="still")
    walking = take.replace(positions=take.positions / 2 + take.times[:, None, None], person="walking")
    journal_of(folder, still, walking, take.replace(person="performer"))
    np.testing.assert_array_equal(folder.open(journals.finish(folder)).recording.positions, take.positions)


@pytest.mark.parametrize(("leap", "frames"), [(-100, slice(30, None)), (1e4, slice(30, None)), (1e4, 30), (-100, 30)])
def test_a_leap_of_the_trackers_clock_costs_a_take_nothing(takes, leap, frames):
    take = takes.recordings[0]
    times = take.times + 100
    times[frames] += leap
    np.testing.assert_allclose(performed(take, times).times, take.times, atol=1e-5)


@pytest.mark.parametrize("origin", [-3, -2.5, 0, 300, 1.7e9])
def test_a_take_goes_on_when_its_tracker_comes_back_with_another_clock_and_other_ids(folder, takes, origin):
    take = takes.recordings[0]
    bystander = take.replace(positions=np.broadcast_to(take.positions[0] + 2, take.positions.shape))
    journal = journals.TakeJournal(folder.path(journals.JOURNAL), journals.TakePlan(FIRST, "wave"))
    for span, start, ids in [((0, 3), 0, "ab"), ((3, 99), origin, "ba")]:
        stage = stage_for(take)
        for person, name in zip((take, bystander), ids, strict=True):
            stage.recent += frames_of(person.between(*span).replace(person=name), start)
        for frame in sorted(stage.recent, key=lambda frame: frame.time):
            journal.add(frame, stage)
    journal.close()
    saved = folder.open(journals.finish(folder))
    np.testing.assert_array_equal(saved.recording.positions, take.positions)
    assert len(saved.events) == 3 and saved.recording.span[1] < take.span[1] + 2


def test_train_replaces_only_the_studios_own_model(filled, model_file):
    detector = kx.load(model_file)
    assert filled.models.save(detector).name == Folder(filled.root).models.save(detector).name == "model.klx"
    filled.path("model.klx").write_bytes(b"trained elsewhere")
    filled.path("model-2.klx").write_bytes(b"and another")
    assert filled.models.save(detector).name == Folder(filled.root).models.save(detector).name == "model-3.klx"
    assert filled.path("model.klx").read_bytes() == b"trained elsewhere"
    assert filled.path("model-2.klx").read_bytes() == b"and another"
    assert Folder(filled.root).models.latest().name == "model-3.klx"


def test_a_take_drops_frames_out_of_order_and_refuses_milliseconds(takes):
    take = takes.recordings[0].between(0, 1)
    assert len(performed(take, take.times[[0, 1, 1, 0, *range(4, len(take))]])) == len(take) - 2
    with pytest.raises(kx.KinelexError, match="times in seconds"):
        performed(take, take.times * 1000)


def test_a_custom_skeleton_and_view_survive_in_the_plain_files(folder, takes):
    skeleton = kx.Skeleton(["snout", "nape", "tail"], [("tail", "nape"), ("nape", "snout")], heading=("tail", "nape"))
    journal_of(folder, kx.Recording(takes.recordings[0].positions[:, 8:11, :2], skeleton, 15, up=None))
    journals.finish(folder)
    (recording,) = project.load(folder.root).recordings
    assert (recording.skeleton, recording.up) == (skeleton, None)


def test_a_folder_per_label_keeps_its_examples(folder, takes, clips):
    folder.path("bow").mkdir()
    kx.write(clips.recordings[0], folder.path("bow", "old.csv"))
    folder.add(folder.new_name(), takes.recordings[0], takes.annotations[0])
    assert labels(folder) == ["bow", "wave", "wave", "wave"]


def test_ignored_time_is_shown_and_kept_but_is_no_action(filled):
    label(filled, FIRST, [kx.Event("wave", 1, 3), kx.Event("ignore", 4, 9)])
    label(filled, SECOND, [kx.Event("squat", 1, 3), kx.Event("ignore", 4, 9)])
    label(filled, FIRST, [kx.Event("wave", 1, 3.5), *filled.open(FIRST).events[1:]])
    assert filled.open(FIRST).events == [kx.Event("wave", 1, 3.5), kx.Event("ignore", 4, 9)]
    assert labels(filled) == ["wave", "squat"]


def test_with_partial_labels_the_time_between_teaches_nothing(folder, takes):
    kx.write(takes.recordings[0], folder.path("day1.csv"))
    folder.path("labels.csv").write_text("file,label,start,end\nday1.csv,wave,1,2\nday1.csv,wave,7,8\n")
    for partial, seconds in [(False, 7), (True, 2)]:
        parts = Folder(folder.root, partial=partial).corpus().labelled().recordings
        assert sum(map(len, parts)) == 15 * seconds


def test_a_table_in_frames_stays_in_frames(folder, takes):
    kx.write(takes.recordings[1], folder.path("old.csv"))
    folder.path("labels.csv").write_text("file,label,start_frame,end_frame,subject\nold.mp4,squat,15,45,ann\n")
    label(folder, "old.mp4", [kx.Event("squat", 1, 4)])
    folder.add(folder.new_name(), takes.recordings[0], [kx.Event("wave", 1, 2)])
    assert folder.path("labels.csv").read_text().splitlines()[1::2] == [
        "old.mp4,squat,15,60,ann",
        f"{FIRST},wave,15,30,",
    ]


@pytest.mark.parametrize(
    "change", [lambda folder, file: folder.trash.delete_take(file), lambda folder, file: label(folder, file, [])]
)
def test_a_table_that_somebody_else_wrote_is_kept_whenever_it_is_replaced(filled, change):
    original = f"file,label,start,end,remark\n{FIRST},wave,1,2,slow\n{SECOND},squat,1,2,deep\n"
    filled.path("labels.csv").write_text(original)
    change(filled, FIRST)
    change(filled, SECOND)
    assert [copy.read_text() for copy in filled.root.glob("*.bak")] == [original]


def test_tables_in_the_trash_do_not_hide_the_folders(filled, clips):
    filled.trash.delete_take(FIRST)
    filled.path("labels.csv").unlink()
    filled.path("bow").mkdir()
    kx.write(clips.recordings[0], filled.path("bow", "old.csv"))
    assert [take["labels"] for take in Listing.of(filled).takes] == [["bow"]]


@pytest.mark.parametrize("source", ["day1/old.eaf", "day1/study.boris", "day1/labels.csv"])
def test_other_label_files_are_listed_and_never_changed(filled, takes, source):
    filled.path("day1").mkdir()
    kx.write(takes.recordings[1], filled.path("day1/old.csv"))
    write_labels(filled.path(source), [Mark("old.csv", "bend", 1, 2), Mark("old.csv", "bend", 3, 4)])
    assert Listing.of(filled).takes[0] == {
        "file": "day1/old.csv",
        "labels": ["bend"] * 2,
        "source": source,
        "version": ANY,
        "video": False,
    }
    assert [label for take in Listing.of(filled).takes for label in take["labels"]] == labels(filled)
    assert [(event.start, event.end) for event in filled.open("day1/old.csv").events] == [(1, 2), (3, 4)]
    for change in (filled.trash.delete_take, lambda file: label(filled, file, [])):
        with pytest.raises(kx.KinelexError, match=f"are in {source}"):
            change("day1/old.csv")
    with pytest.raises(kx.KinelexError, match="differ only in case"):
        label(filled, FIRST, [kx.Event("Bend", 1, 2)])


def test_labels_that_training_would_refuse_are_refused_at_once(filled):
    for event, reason in [(kx.Event("Wave", 1, 2), "differ only in case"), (kx.Event("squat", 1, 99), "not inside")]:
        with pytest.raises(kx.KinelexError, match=reason):
            label(filled, SECOND, [event])
    assert labels(filled) == ["wave"] * 3 + ["squat"] * 3
