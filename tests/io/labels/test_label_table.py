import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex import Event, KinelexError
from kinelex.io.labels import Mark, is_label_file, read_label_table, read_labels, write_labels
from kinelex.io.labels.columns import BoundColumns, LabelColumns

EXPECTED = [Mark("a.csv", "saludo ñ", 1.5, 62.25, "s1"), Mark("b.csv", "bow", 0, 2, "s2")]


def read(tmp_path, text, name="labels.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return read_labels(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "file,label,start,end,subject\na.csv,saludo ñ,1.5,62.25,s1\nb.csv,bow,0,2,s2\n",
        "file;label;start;end;subject\na.csv;saludo ñ;1,5;62,25;s1\nb.csv;bow;0;2;s2\n",
        "\ufeffFile\tLABEL\tStart (s)\tEnd (s)\tSubject\r\na.csv\tsaludo ñ\t1.5\t62.25\ts1\r\nb.csv\tbow\t0\t2\ts2",
        "Labels\n\nfile, label, start, end, subject\n a.csv , saludo ñ , 00:01.5, 01:02.25, s1\n,,,,\nb.csv,bow,0,2,s2",
        "subject,action,file,onset_ms,offset_ms\ns1,saludo ñ,a.csv,1500,62250\ns2,bow,b.csv,0,2000\n",
        "file,label,start,duration,subject\na.csv,saludo ñ,1.5,60.75,s1\nb.csv,bow,0,2,s2\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_frames_whole_recordings_and_points(tmp_path):
    text = "file,label,start_frame,end_frame,person\na,x,3,9,left\nb,y,,,\nc,z,4,4,\n"
    assert [(m.start, m.end, m.person, m.in_frames) for m in read(tmp_path, text)] == [
        (3, 9, "left", True),
        (None, None, None, True),
        (4, None, None, True),
    ]


def test_a_table_without_files_is_about_its_namesake(tmp_path):
    assert read(tmp_path, "label,start,end\nx,1,2\n", "take1_labels.csv") == [Mark("take1", "x", 1, 2)]


def test_every_bad_row_is_named_with_its_line(tmp_path):
    with pytest.raises(KinelexError) as error:
        read(tmp_path, "file,label,start,end\na,x,1,2\n\na,,1,2\na,x,3,1\na,x,3,\n,x,1,2\n")
    assert [line.split(", ")[1][:6] for line in str(error.value).splitlines()] == [f"line {n}" for n in (4, 5, 6, 7)]


@pytest.mark.parametrize("columns", ["start,end_frame", "clip_start,clip_end", "time,note", "start,finished"])
def test_times_are_never_passed_over(tmp_path, columns):
    with pytest.raises(KinelexError, match="start_frame and end_frame"):
        read(tmp_path, f"file,label,{columns}\na,x,1,2\n")


def test_a_formula_stays_text_and_reads_back(tmp_path):
    write_labels(tmp_path / "out.csv", [Mark.of("a.csv", Event("=1+1", 1, 2))])
    assert ",'=1+1," in (tmp_path / "out.csv").read_text()
    assert read_labels(tmp_path / "out.csv")[0].label == "=1+1"


@pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")
@pytest.mark.parametrize("suffix", [".csv", ".eaf", ".boris"])
@given(data=st.data())
def test_damaged_files_raise_only_kinelex_errors(tmp_path_factory, suffix, data):
    path = tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    write_labels(path, [Mark("a.csv", "wave", 1, 2, "s1"), Mark("a.csv", "bow", 1.5, 4, person="2")])
    content = bytearray(path.read_bytes())
    for at in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=3)):
        content[at] = data.draw(st.sampled_from(b'0a,"-[{<\n\x00\xff'))
    path.write_bytes(content[: data.draw(st.none() | st.integers(0, len(content)))])
    try:
        assert all(isinstance(mark, Mark) for mark in read_labels(path))
    except KinelexError as error:
        assert path.name in str(error)


@pytest.mark.parametrize(
    ("header", "in_frames"),
    [
        ("video_name,class_name,start_sec,end_sec", False),
        ("video_id,action_label,t_start,t_end", False),
        ("file,label,Start (mm:ss),End (mm:ss)", False),
        ("file,label,frame_start,frame_end", True),
    ],
)
def test_other_names_for_the_columns(save, header, in_frames):
    (mark,) = read_labels(save("labels.csv", f"{header}\nday1,wave,1,2\n"))
    assert (mark.file, mark.label, mark.start, mark.end, mark.in_frames) == ("day1", "wave", 1, 2, in_frames)


@pytest.mark.parametrize(
    ("columns", "cells", "in_frames"),
    [
        ("startMs,endMs", "30000,90000", False),
        ("StartTimeMillis,DurationMs", "30000,60000", False),
        ("Begin Time - ss.msec,End Time - ss.msec", "30.000,90.000", False),
        ("Begin Time - msec,End Time - msec", "30000,90000", False),
        ("start (min),end (min)", "0.5,1.5", False),
        ("t0,t1", "30,90", False),
        ("In,Out", "0:30,1:30", False),
        ("to,start,end", "Bob,30,90", False),
        ("frameIn,frameOut", "30,90", True),
        ("startFrameIndex,duration_frames", "30,60", True),
        ("start,end,start_frame,end_frame", ",,30,90", True),
    ],
)
def test_times_are_read_under_any_clear_name(tmp_path, columns, cells, in_frames):
    assert read(tmp_path, f"file,label,{columns}\na,x,{cells}\n") == [Mark("a", "x", 30, 90, in_frames=in_frames)]


def test_each_row_is_read_from_the_columns_that_it_fills(tmp_path):
    marks = read(tmp_path, "file,label,start,end,start_frame,end_frame\na,x,1,2,30,60\na,y,,,90,120\nb,z,,,,\n")
    assert marks == [Mark("a", "x", 1, 2), Mark("a", "y", 90, 120, in_frames=True), Mark("b", "z")]
    write_labels(tmp_path / "out.csv", marks)
    assert read_labels(tmp_path / "out.csv") == marks


@pytest.mark.parametrize(
    ("columns", "cells", "said"),
    [
        ("von,bis", "1,2", "'von', 'bis'"),
        ("debut,duree", "45,3", "'debut', 'duree'"),
        ("first_frame,last_frame", "1,2", "'first_frame', 'last_frame'"),
        ("at,note", "12.4,fine", "under 'at'"),
        ("when,note", "0:12,fine", "under 'when'"),
        ("span,note", "12-15,fine", "under 'span'"),
        ("startMs,end", "1000,2", "in one unit"),
        ("start,end,clipStart,clipEnd", ",,1,2", "'clipStart', 'clipEnd'"),
        ("start_min,start_sec,end_min,end_sec", "1,5,1,9", "5 s where another says 60 s"),
        ("part", "early\na,x,late", "line 3: a has a label in line 2 too"),
    ],
)
def test_what_may_be_times_is_refused(tmp_path, columns, cells, said):
    with pytest.raises(KinelexError, match=said):
        read(tmp_path, f"file,label,{columns}\na,x,{cells}\n")


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("age,height,weight", "31,180,72.5"),
        ("date,note", "2024-03-01,take 2"),
        ("duration,frame_rate,n_frames", "2.5,30,75"),
        ("effort,pain", "3,1"),
        ("start,end,von,bis", ",,1,2"),
        ("note", "twice\na,x,twice"),
    ],
)
def test_other_facts_leave_a_label_for_the_whole_recording(tmp_path, columns, cells):
    assert set(read(tmp_path, f"file,label,{columns}\na,x,{cells}\n")) == {Mark("a", "x")}


def test_columns_are_told_with_their_unit(save):
    table = read_label_table(save("labels.csv", "note;Action;startMs;durationMs;video\nok;x;500;250;a\n"))
    bounds = BoundColumns(2, 3, "milliseconds", is_duration=True)
    assert LabelColumns.of(table) == LabelColumns(label=1, file=4, subject=None, person=None, bounds=(bounds,))


def test_label_files_are_known_by_name():
    assert all(map(is_label_file, ["a/Labels.XLSX", "labels.csv", "lab.boris.gz", "day1.eaf"]))
    assert not any(map(is_label_file, ["day1.csv", "~$labels.xlsx", "poses.json.gz"]))


def test_a_point_that_may_mark_thousands_is_refused(tmp_path):
    with pytest.raises(KinelexError, match=r"line 2: '1\.200' may have a decimal point or mark thousands"):
        read(tmp_path, "file;label;start_ms;end_ms\na;x;1.200;14.000\n")


@pytest.mark.parametrize("empty", ["", ",start,end"])
@pytest.mark.parametrize("columns", ["first_frame,last_frame", "trial_on,trial_off", "repFirst,repLast"])
def test_a_pair_named_like_bounds_is_refused_even_beside_empty_times(tmp_path, columns, empty):
    with pytest.raises(KinelexError, match="no start and end in one unit"):
        read(tmp_path, f"file,label,{columns}{empty}\na.csv,wave,30,60\n")


def test_a_column_of_file_names_is_known_under_any_name(tmp_path):
    marks = read(tmp_path, "Datei,label,start,end\na.MP4,wave,1,2\nb.csv,bow,3,4\n", "a_labels.csv")
    assert [mark.file for mark in marks] == ["a.MP4", "b.csv"]


def test_other_names_for_who_it_was(tmp_path):
    (mark,) = read(tmp_path, "file,label,start,end,Person ID,trackId\na.csv,wave,1,2,s1,7\n")
    assert (mark.subject, mark.person) == ("s1", "7")


def test_events_in_json_are_refused_with_the_formats_that_train(tmp_path):
    with pytest.raises(KinelexError, match=r"events\.json: JSON is not read as labels.*\.csv"):
        read(tmp_path, '[\n  {\n    "file": "a.csv",\n    "label": "bow"\n  }\n]', "events.json")
