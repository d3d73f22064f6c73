import gzip
import json
import shutil

import pytest

from kinelex import KinelexError, KinelexWarning
from kinelex.io.labels import Mark, read_labels, write_labels

EXPECTED = [Mark("day1.mp4", "groom", 1, 3.5, "m1"), Mark("day1.mp4", "rear", 2, None, "m1")]
EVENTS = [[11.0, "m1", "groom", "", "", 25], [12.0, "m1", "rear", "", "", 50], [13.5, "m1", "groom", "", "", 87]]


def project(tmp_path, events=EVENTS, videos=("C:\\lab\\day1.mp4",), created=None):
    observation = {"type": "MEDIA", "file": {"1": videos}, "time offset": 10, "events": events}
    observation["media_info"] = {"length": dict.fromkeys(videos, 60)}
    if created:
        observation["media_creation_date_as_offset"] = True
        observation["media_info"]["media_creation_time"] = dict(zip(videos, created, strict=True))
    ethogram = {
        "0": {"type": "State event", "code": "groom", "category": "care"},
        "1": {"type": "Point event", "code": "rear", "category": ""},
    }
    (tmp_path / "lab.boris").write_text(json.dumps({"behaviors_conf": ethogram, "observations": {"one": observation}}))
    return tmp_path / "lab.boris"


def test_states_pair_up_and_the_offset_is_taken_off(tmp_path):
    assert read_labels(project(tmp_path)) == EXPECTED
    assert read_labels(project(tmp_path), ["care"]) == EXPECTED[:1]


def test_times_run_on_through_successive_videos(tmp_path):
    path = project(tmp_path, [[75, "", "groom", "", ""], [77, "", "groom", "", ""]], ["a.mp4", "b.mp4"])
    assert read_labels(path) == [Mark("b.mp4", "groom", 5, 7)]


def test_a_state_that_never_stops_is_named(tmp_path):
    with pytest.raises(KinelexError, match=r"'one' at 11.0 s: 'groom' starts but never stops"):
        read_labels(project(tmp_path, EVENTS[:2]))


@pytest.mark.parametrize(
    "text",
    [
        """Observation id,Time offset (s),Subject,Behavior,Behavior type,Start (s),Stop (s),Media file name
        one,10.0,m1,groom,STATE,11.000,13.500,/lab/day1.mp4
        one,10.0,m1,rear,POINT,12.000,12.000,/lab/day1.mp4""",
        """Observation id,Time offset (s),Subject,Behavior,Behavior type,Time,Media file name
        one,10.0,m1,groom,START,11.000,day1.mp4
        one,10.0,m1,rear,POINT,12.000,day1.mp4
        one,10.0,m1,groom,STOP,13.500,day1.mp4""",
        """Observation id,one,,,
        ,,,,
        Time offset (s),10.0,,,
        Time,Media file path,Subject,Behavior,Status
        11.000,day1.mp4,m1,groom,START
        12.000,day1.mp4,m1,rear,POINT
        13.500,day1.mp4,m1,groom,STOP""",
    ],
    ids=["aggregated", "tabular", "tabular of version 7"],
)
def test_exports_read_like_the_project(tmp_path, text):
    (tmp_path / "export.csv").write_text(text)
    assert read_labels(tmp_path / "export.csv") == EXPECTED


def test_repetitions_stay_apart(tmp_path):
    marks = [Mark("a.csv", "squat", 1, 2.5, person="0"), Mark("a.csv", "squat", 2, 3, person="0")]
    write_labels(tmp_path / "out.boris", marks, ["a.csv", "b.csv"])
    observations = json.loads((tmp_path / "out.boris").read_text())["observations"]
    assert [event[:3] for event in observations["a.csv"]["events"]] == [[t, "person 0", "squat"] for t in (1, 2, 2, 3)]
    assert [each["type"] for each in observations.values()] == ["LIVE", "LIVE"]


def test_a_video_is_linked_with_the_facts_that_boris_needs(tmp_path, samples):
    video = shutil.copy(samples / "video/balancing.mp4", tmp_path / "a.mp4").resolve().as_posix()
    (tmp_path / "b.mp4").touch()
    with pytest.warns(KinelexWarning, match=r"b\.mp4 is not linked"):
        write_labels(tmp_path / "out.boris", [Mark("a.csv", "squat", 0.5, 1)], ["a.csv", "b.csv"])
    linked, live = json.loads((tmp_path / "out.boris").read_text())["observations"].values()
    facts = [linked["media_info"][fact][video] for fact in ("length", "fps", "hasVideo", "hasAudio")]
    assert facts == [pytest.approx(100 / 60, abs=0.001), 60, True, False]
    assert [linked["type"], live["type"]] == ["MEDIA", "LIVE"]


def test_a_state_that_runs_into_the_next_video_is_in_both(tmp_path):
    expected = [Mark("a.mp4", "groom", 58, 60), Mark("b.mp4", "groom", 0, 7)]
    path = project(tmp_path, [[68, "", "groom", "", ""], [77, "", "groom", "", ""]], ["a.mp4", "b.mp4"])
    assert read_labels(path) == expected
    (tmp_path / "export.csv").write_text(
        "Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,Start (s),Stop (s)\n"
        "player #1:a.mp4;b.mp4,10,60.000;60.000,No focal subject,groom,STATE,68,77"
    )
    assert read_labels(tmp_path / "export.csv") == expected


def test_each_video_may_start_at_its_creation_date(tmp_path):
    date = 1_700_000_000
    events = [[date + time, "", "groom", "", ""] for time in (11.1, 12.2, 515, 517)]
    path = project(tmp_path, events, ["b.mp4", "a.mp4"], created=[date + 500, date])
    assert read_labels(path) == [Mark("a.mp4", "groom", 1.1, 2.2), Mark("b.mp4", "groom", 5, 7)]
    (tmp_path / "export.csv").write_text(f"Behavior,Behavior type,Time\nrear,POINT,{date}")
    with pytest.raises(KinelexError, match="creation date"):
        read_labels(tmp_path / "export.csv")


def test_a_packed_project_reads_the_same(tmp_path):
    packed = gzip.compress(project(tmp_path).read_bytes())
    (tmp_path / "lab.boris.gz").write_bytes(packed)
    assert read_labels(tmp_path / "lab.boris.gz") == EXPECTED
    (tmp_path / "lab.boris.gz").write_bytes(packed[:-20])
    with pytest.raises(KinelexError, match="not a whole BORIS project"):
        read_labels(tmp_path / "lab.boris.gz")


def test_boris_own_project_and_exports_agree(samples):
    with pytest.warns(KinelexWarning) as notes:
        marks = read_labels(samples / "boris/test.boris")
        aggregated = read_labels(samples / "boris/test_export_aggregated_events_test_full_1.tsv")
    assert ["live not paired" in str(each.message) for each in notes if "never stops" in str(each.message)] == [True]
    assert not any("live not paired" in mark.place for mark in marks)
    first = [mark for mark in marks if "'observation #1'" in mark.place]
    assert read_labels(samples / "boris/test_export_events_tabular.tsv") == first
    second = [mark for mark in marks if "'observation #2'" in mark.place]
    assert [mark.subject for mark in aggregated] == [mark.subject for mark in second]
    assert {mark.file for mark in aggregated} == {"observation #2"}


def test_an_export_to_a_workbook_reads_like_one_to_text(samples):
    export = samples / "boris/test_export_events_tabular"
    assert read_labels(export.with_suffix(".xlsx")) == read_labels(export.with_suffix(".tsv"))
