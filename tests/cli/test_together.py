"""Groups of bodies, through the commands."""

import json

import numpy as np
import pytest

import kinelex as kx
from kinelex.io import ReadOptions
from kinelex.project import Reader

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")


def beside(clip, metres, person, frames=slice(None)):
    """Somebody who stands still near the performer, during some of the frames."""
    positions = np.full_like(clip.positions, np.nan)
    positions[frames] = clip.positions[0] + np.array([metres, 0, 0])
    return clip.replace(positions=positions, person=person)


def pair(clip):
    return [clip.replace(person="a", fps=None), beside(clip, 1.5, "b").replace(fps=None)]


def lay_out(folder, corpus, people=pair):
    for clip, label in zip(corpus.recordings, corpus.annotations, strict=True):
        (folder / label).mkdir(parents=True, exist_ok=True)
        kx.write(people(clip), folder / label / f"{clip.name}.csv")
    return folder


def bodies_of(folder, **reading):
    return {recording.skeleton.bodies for recording in kx.project.load(folder, Reader(**reading)).recordings}


@pytest.fixture(scope="module")
def data(new_clips, tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("pairs"), new_clips)


@pytest.fixture(scope="module")
def model(data, tmp_path_factory):
    kx.save(kx.project.train(kx.project.load(data)), path := tmp_path_factory.mktemp("model") / "pairs.klx")
    return path


def test_a_pair_throughout_is_a_group_unless_the_main_person_is_asked_for(kinelex, data, tmp_path):
    def group_after(*options):
        result = kinelex("train", data, "-o", tmp_path / "m.klx", "--force", *options)
        assert result.status == 0, result.err
        facts = json.loads(kinelex("inspect", tmp_path / "m.klx", "--json").out)
        return facts.get("group"), "--person main" in result.err, len(facts["joints"])

    assert group_after() == ({"bodies": 2, "sided": False}, True, 20)
    assert group_after("--together", "--joints", "*_hand,head") == ({"bodies": 2, "sided": False}, False, 3)
    assert group_after("--person", "main") == (None, False, 20)
    assert "single bodies" in kinelex("predict", tmp_path / "m.klx", data, "--together").err
    assert kinelex("evaluate", data, "--model", tmp_path / "m.klx").status == 0


def test_a_passer_by_makes_no_group(new_clips, tmp_path):
    lay_out(tmp_path, new_clips, lambda clip: [clip.replace(person="a"), beside(clip, 2, "b", slice(len(clip) // 2))])
    assert bodies_of(tmp_path) == {1}
    assert bodies_of(tmp_path, together=True) == {2}


def test_labels_that_name_a_body_make_no_group_unless_asked(new_clips, tmp_path):
    kx.write(pair(new_clips.recordings[0]), tmp_path / "take.csv")
    rows = ["file,label,start_frame,end_frame,person", "take.csv,hug,2,9,a", "take.csv,hug,2,9,b"]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    assert bodies_of(tmp_path) == {1}
    assert [len(events) for events in kx.project.load(tmp_path, Reader(together=True)).events] == [1]


def test_labels_in_a_column_are_the_groups(new_clips, tmp_path):
    people = pair(new_clips.recordings[0])
    kx.write(people, tmp_path / "take.csv")
    header, *rows = (tmp_path / "take.csv").read_text().splitlines()
    labelled = [f"{row},{'hug' if at < 20 else 'push'}" for at, row in enumerate(rows)]
    (tmp_path / "take.csv").write_text("\n".join([f"{header},class", *labelled]))
    clips = kx.project.load(tmp_path).clips()
    assert clips.annotations == ["hug", "push"]
    assert np.sort(clips.recordings[1].positions, axis=1) == pytest.approx(
        np.sort(kx.together(people).positions[10:], axis=1), abs=1e-4
    )


def test_together_says_why_it_cannot_be(kinelex, new_clips, data, model, tmp_path):
    alone = lay_out(tmp_path / "alone", new_clips, lambda clip: clip)
    assert "no two are seen at once" in kinelex("train", alone, "-o", tmp_path / "m.klx", "--together").err
    assert "picks one body" in kinelex("predict", model, data, "--person", "main").err


def test_the_model_remembers_and_untidy_tracks_change_no_answer(kinelex, new_clips, data, model, tmp_path):
    def untidy(clip):
        half = len(clip) // 2
        halves = [beside(clip, 1.5, "b", slice(half)), beside(clip, 1.5, "c", slice(half, None))]
        return [each.replace(fps=None) for each in (*halves, beside(clip, -2, "d", slice(4)), clip.replace(person="a"))]

    tidy = kinelex("predict", model, data, "--json")
    result = kinelex("predict", model, lay_out(tmp_path, new_clips, untidy), "--json")
    assert "left out d" in result.err
    assert [(row["label"], row["score"]) for row in json.loads(result.out)] == [
        (row["label"], pytest.approx(row["score"])) for row in json.loads(tidy.out)
    ]


def test_a_file_with_one_of_the_bodies_is_answered_with_a_note(kinelex, new_clips, model, tmp_path):
    kx.write(new_clips.recordings[0], tmp_path / "alone.csv")
    result = kinelex("predict", model, tmp_path / "alone.csv")
    assert result.status == 0
    assert "only 1 of the 2 bodies" in result.err


def test_convert_and_show_take_the_named_bodies(kinelex, new_clips, tmp_path):
    clip = new_clips.recordings[0]
    kx.write([beside(clip, metres, f"p{metres}") for metres in (0, 2, 4)], tmp_path / "three.csv")
    options = ["--together", "--person", "p0,p4"]
    assert kinelex("convert", tmp_path / "three.csv", tmp_path / "two.csv", *options).status == 0
    places = sorted(body.positions[0, 0, 0] - clip.positions[0, 0, 0] for body in kx.read(tmp_path / "two.csv"))
    assert places == pytest.approx([0, 4], abs=1e-4)
    assert kinelex("show", tmp_path / "three.csv", "-o", tmp_path / "page.html", *options).status == 0
    assert "2 people" in (tmp_path / "page.html").read_text()


def test_hands_keep_their_sides_and_a_file_that_lacks_them_is_refused(samples):
    (named,) = (samples / "mediapipe-hands").glob("long_LeftRight_*")
    (unnamed,) = (samples / "mediapipe-hands").glob("timestamp_noindex_*")
    asked = Reader(together=True)
    assert [asked(file)[0].skeleton.sided for file in (named, unnamed)] == [True, False]
    with pytest.raises(kx.KinelexError, match="does not say which is which"):
        Reader(together=asked.grouping([kx.read(named)]))(unnamed)


def test_two_rats_that_often_vanish_are_a_pair(real_data):
    assert bodies_of(real_data("rat-social") / "train", options=ReadOptions(fps=30, up=None)) == {2}
