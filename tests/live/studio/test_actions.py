"""Renaming, deleting and setting up an action as a whole."""

import pytest

import kinelex as kx
from kinelex.io.labels import Mark, write_labels
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.listing import Listing
from kinelex.live.studio.trainer import fit
from kinelex.project.choices import choices_for
from kinelex.project.training import configure

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

TABLE = """\
Video;Behavior;start;end;note
day1.csv;bow;1;2,5;deep
day1.csv;wave;3;4;
day2.csv;background;;;
day2.csv;bow;1;2;"slow; tired"
"""


@pytest.fixture
def lab(folder, takes):
    for name, take in zip(["day1.csv", "day2.csv"], takes.recordings, strict=True):
        kx.write(take, folder.path(name))
    folder.labels.table.write_text(TABLE)
    return folder


def examples(folder):
    return sorted(folder.corpus().clips().annotations)


@pytest.mark.parametrize("name", ["Bow", "bend", "wave"])
def test_renaming_changes_only_the_labels_cells(lab, name):
    lab.actions.rename("bow", name)
    assert lab.labels.table.read_text() == TABLE.replace("bow", name)


def test_settings_follow_a_new_name_but_not_a_merger_and_outlast_the_studio(lab):
    lab.actions.choose("bow", "kinds", "state")
    lab.actions.choose("bow", "sensitivity", 0.7)
    lab.actions.choose("wave", "sensitivity", 0.2)
    lab.actions.rename("bow", "Bow")
    assert Folder(lab.root).actions.settings == {"kinds": {"Bow": "state"}, "sensitivity": {"Bow": 0.7, "wave": 0.2}}
    lab.actions.rename("Bow", "wave")
    assert choices_for(lab.root, ["wave"]) == {"sensitivity": {"wave": 0.2}}


def test_the_command_line_trains_with_what_the_cards_chose_unless_told_otherwise(filled, kinelex, tmp_path):
    filled.actions.choose("wave", "kinds", "state")
    filled.actions.choose("wave", "sensitivity", 0.7)
    filled.actions.choose("squat", "sensitivity", 0.2)
    filled.actions.choose("deleted since", "kinds", "state")
    in_the_studio = filled.models.save(fit(filled, filled.corpus(), "auto"))
    result = kinelex("train", filled.root, "-o", tmp_path / "same.klx")
    assert "the studio's --kind wave=state" in result.err
    assert (tmp_path / "same.klx").read_bytes() == in_the_studio.read_bytes()

    kinelex("train", filled.root, "-o", tmp_path / "other.klx", "--kind", "gesture", "--sensitivity", "squat=0.4")
    other = kx.load(tmp_path / "other.klx")
    assert (other.kinds_["wave"], other.sensitivity) == ("gesture", {"wave": 0.7, "squat": 0.4})


def test_evaluation_heeds_the_cards_even_for_an_action_that_a_fold_lacks(filled, takes, kinelex):
    filled.add(filled.new_name(), takes.recordings[0].between(0, 6), [kx.Event("wave", 1, 3)])
    filled.actions.choose("squat", "kinds", "state")
    filled.actions.choose("squat", "sensitivity", 0.2)
    result = kinelex("evaluate", filled.root, "--folds", 2)
    assert result.status == 0 and "the studio's --kind squat=state" in result.err


def test_choices_yield_to_a_value_for_all_and_pass_over_a_method_that_lacks_them():
    chosen = {"sensitivity": {"wave": 0.7}, "kinds": {"wave": "state"}}
    detector = configure(kx.Detector(), {"sensitivity": 0.3, "kinds": None}, chosen)
    assert (detector.sensitivity, detector.kinds) == (0.3, {"wave": "state"})
    assert configure(kx.Recognizer(), {}, chosen).get_params() == kx.Recognizer().get_params()


def test_a_take_in_the_trash_comes_back_under_its_actions_new_name(lab):
    lab.trash.delete_take("day2.csv")
    lab.actions.rename("bow", "Bow")
    lab.actions.rename("Bow", "bend")
    (entry,) = lab.trash.listing()
    assert entry["labels"] == ["bend"]
    lab.trash.restore(entry["bin"])
    assert lab.labels.table.read_text() == TABLE.replace("bow", "bend")


def test_a_folder_per_label_is_renamed_without_moving_a_file(folder, clips):
    for name in ("bow", "wave"):
        folder.path(name).mkdir()
        kx.write(clips.recordings[0], folder.path(name, "one.csv"))
    folder.actions.rename("bow", "Bow")
    assert examples(folder) == ["Bow", "wave"] and folder.path("bow", "one.csv").exists()


def test_deleting_moves_none_of_the_users_recordings_and_can_be_undone(lab, takes):
    lab.add("takes/take-001.csv", takes.recordings[0], [kx.Event("bow", 1, 2)])
    before = lab.labels.table.read_text()
    lab.actions.delete("bow")
    assert examples(lab) == ["wave"] and not lab.path("takes/take-001.csv").exists()
    assert list(Listing.of(lab).unlabelled) == ["day2.csv"]  # rather than teaching its bows as background
    for entry in reversed(lab.trash.listing()):
        lab.trash.restore(entry["bin"])
    assert lab.labels.table.read_text() == before and examples(lab) == ["bow"] * 3 + ["wave"]


def test_labels_come_back_only_after_their_recording(lab):
    lab.actions.delete("bow")
    lab.trash.delete_take("day1.csv")
    labels, recording = sorted(lab.trash.listing(), key=lambda entry: entry["labels"])
    with pytest.raises(kx.KinelexError, match="which is gone"):
        lab.trash.restore(labels["bin"])
    lab.trash.restore(recording["bin"])
    lab.trash.restore(labels["bin"])
    assert lab.labels.table.read_text() == TABLE


def test_an_action_in_another_programs_file_is_changed_there(lab, takes):
    kx.write(takes.recordings[0], lab.path("day3.csv"))
    write_labels(lab.path("day3.eaf"), [Mark("day3.csv", "bow", 1, 2)])
    for change in (lab.actions.delete, lambda label: lab.actions.rename(label, "bend")):
        with pytest.raises(kx.KinelexError, match=r"is in day3\.eaf"):
            change("bow")
    assert lab.labels.table.read_text() == TABLE


@pytest.mark.parametrize("text", ["{", '{"kinds": 3}', '{"kinds": {"bow": "mood"}}'])
def test_damaged_settings_are_named(lab, text):
    lab.path(".actions.json").write_text(text)
    with pytest.raises(kx.KinelexError, match=r"\.actions\.json is damaged"):
        Folder(lab.root)
