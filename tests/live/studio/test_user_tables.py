"""Whatever is done in the studio, the rest of a user's label table stays, byte for byte."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kinelex as kx
from kinelex.io.labels.editing import LabelEditor
from kinelex.live.studio.folder import Folder
from kinelex.live.studio.listing import Listing

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

# The two headers of a unit, and how it writes a number of half seconds.
UNITS = [
    ("Onset (s)", "Offset (s)", lambda halves: f"{halves / 2:.1f}"),
    ("start", "end", lambda halves: f"{halves / 2:.2f} s"),
    ("startMs", "endMs", lambda halves: f"{halves * 500}"),
    ("start_frame", "end_frame", lambda halves: f"{halves * 5}"),
    ("From", "To", lambda halves: f"00:{halves / 2:04.1f}"),
    ("begin", "stop", lambda halves: f"0:00:{halves / 2:06.3f}"),
]
NOTES = ["", "slow", 'a "deep" one', "one, two; three", "two\nlines", "né"]


@pytest.fixture(scope="module")
def recording(takes):
    take = takes.recordings[0]
    return kx.Recording(take.positions[:100], take.skeleton, fps=10)


@pytest.fixture(scope="module")
def project_with(tmp_path_factory, recording):
    def made(table):
        root = tmp_path_factory.mktemp("project")
        for name in ("day1.csv", "day2.csv"):
            kx.write(recording, root / name)
        (root / "labels.csv").write_bytes(table.encode())
        return Folder(root)

    return made


def table_of(folder):
    return folder.path("labels.csv").read_bytes().decode()


def label(folder, events, file="day1.mp4"):
    folder.label(file, events, folder.open(file).version)


@st.composite
def spreadsheets(draw):
    """A function from rows of (file, label, start, end, note) to a table's text, in one of many styles."""
    separator = draw(st.sampled_from(",;\t"))
    mark = "." if separator == "," else draw(st.sampled_from(".,"))
    start, end, written = draw(st.sampled_from(UNITS))
    order = draw(st.permutations(range(5)))
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    opening = draw(st.sampled_from(["", "\ufeff"])) + draw(st.sampled_from(["", f"Study 2{line_end}{line_end}"]))
    closing = draw(st.sampled_from(["", line_end, 2 * line_end]))
    quote_all = draw(st.booleans())

    def line(*cells):
        quoted = ['"' + c.replace('"', '""') + '"' if quote_all or set(c) & set('";\n') else c for c in cells]
        return separator.join(quoted[at] for at in order)

    def text(rows):
        body = [line(f, name, *(written(t).replace(".", mark) for t in (a, b)), note) for f, name, a, b, note in rows]
        return opening + line_end.join([line("Video", "Behavior", start, end, "My notes"), *body]) + closing

    return text


@settings(max_examples=15)
@given(spreadsheets(), st.lists(st.sampled_from(NOTES), min_size=4, max_size=4))
def test_each_edit_changes_only_its_own_cells(project_with, text, notes):
    spans = [
        ("day1.mp4", "wave", 9, 12),
        ("day2.mp4", "bow", 1, 4),
        ("day1.mp4", "wave", 3, 6),
        ("day2.mp4", "bow", 7, 9),
    ]
    rows = [[*span, note] for span, note in zip(spans, notes, strict=True)]
    folder = project_with(text(rows))
    early, late = folder.open("day1.mp4").events

    label(folder, [early := replace(early, label="clap"), late])
    rows[2][1] = "clap"
    assert table_of(folder) == text(rows)

    label(folder, [early, late := replace(late, end=6.5)])
    rows[0][3] = 13
    assert table_of(folder) == text(rows)

    label(folder, [early])
    assert table_of(folder) == text(rows[1:])
    label(folder, [early, late])
    assert table_of(folder) == text(rows)

    label(folder, [early, late, kx.Event("wave", 7.5, 9)])
    rows.insert(3, ["day1.mp4", "wave", 15, 18, ""])
    unquoted = table_of(folder).replace('""', "")  # an empty cell has quotes if the one above it has
    assert unquoted == text(rows).replace('""', "")

    before = table_of(folder)
    folder.trash.delete_take("day2.mp4")
    assert table_of(folder).replace('""', "") == text([row for row in rows if row[1] != "bow"]).replace('""', "")
    Folder(folder.root).trash.restore(folder.trash.listing()[0]["bin"])
    assert table_of(folder) == before


@pytest.mark.parametrize(
    ("header", "before", "event", "after"),
    [
        ("file,label,start,duration", "day1.mp4,a,1,2.0", ("a", 1.5, 3), "day1.mp4,a,1.5,1.5"),
        ("file,label,start,duration", "day1.mp4,a,1,2.0", ("a", 2, 4), "day1.mp4,a,2,2.0"),
        ("file,label,t0,t1,start_frame,end_frame", "day1.mp4,a,1,2,10,20", ("a", 1, 3), "day1.mp4,a,1,3,10,30"),
        ("file,label,t0,t1,start_frame,end_frame", "day1.mp4,a,,,10,20", ("a", 1, 3), "day1.mp4,a,,,10,30"),
        ("file,label,start,end", 'day1.mp4,a,"1,5","2,5"', ("a", 1.5, 2.125), 'day1.mp4,a,"1,5","2,1250"'),
        ("file;label;start;end", "day1.mp4;a;1;2", ("a", 1, 2.25), "day1.mp4;a;1;2,25"),
        ("file label start end", "day1.mp4  a  1  2", ("a b", 1, 2.5), 'day1.mp4  "a b"  1  2.5'),
        ("file, label, start, end", "day1.mp4, a , 1, 2", ("=a,b", 1, 2), 'day1.mp4, "\'=a,b" , 1, 2'),
        (
            "file,label,in,out",
            "day1.mp4,a,0:00:01:000,0:00:02:000",
            ("a", 1, 2.5),
            "day1.mp4,a,0:00:01:000,0:00:02:500",
        ),
        ("file,label,start,end", "day1.mp4,a,2,2", ("b", 1.5, 2.5), "day1.mp4,b,2,2"),
        ("file,label,start,end", "day1.mp4,a,2,2", ("a", 1.5, 3), "day1.mp4,a,1.5,3"),
        ("file,label,start,end,note", "day1.mp4,a,,,x", ("a", 0, 3), "day1.mp4,a,0,3,x"),
        ("file,label,start,end,note", "day1.mp4,a,1,2,x", ("a", 7, 8), "day1.mp4,a,7,8,x"),
    ],
)
def test_a_cell_is_written_as_its_column_is(project_with, header, before, event, after):
    folder = project_with(f"{header}\n{before}\n")
    label(folder, [kx.Event(*event)])
    assert table_of(folder) == f"{header}\n{after}\n"
    assert [(each.label, each.start, each.end) for each in folder.open("day1.mp4").events] == [event]


def test_a_table_without_times_gains_the_two_columns(project_with, recording):
    folder = project_with("file;label;note\nday1.mp4;a;x\nday2.mp4;b;y\n")
    folder.add(folder.new_name(), recording, [kx.Event("c", 1, 2.5)])
    assert table_of(folder) == (
        "file;label;note;start;end\nday1.mp4;a;x\nday2.mp4;b;y\n"
        "takes/take-001.csv;background;\ntakes/take-001.csv;c;;1;2,5\n"
    )


def test_the_last_action_of_a_take_becomes_background_and_can_come_back(project_with):
    folder = project_with(table := "file,label,start,end,note\nday1.mp4,a,1,2,x\n")
    label(folder, [])
    assert table_of(folder) == table.replace(",a,", ",background,")
    label(folder, [kx.Event("a", 1, 2)])
    assert table_of(folder) == table


def test_a_take_returns_with_its_notes_to_a_table_that_was_saved_another_way(project_with):
    folder = project_with("file,label,start,end,note\nday1.mp4,a,1,2.5,x\nday2.mp4,b,1.5,2,y\n")
    folder.trash.delete_take("day1.mp4")
    folder.path("labels.csv").write_text(table := "note;file;label;start;end\ny;day2.mp4;b;1,5;2\n")
    folder.trash.restore(folder.trash.listing()[0]["bin"])
    assert table_of(folder) == table + "x;day1.csv;a;1,0;2,5\n"


def test_an_edit_from_outside_is_kept_and_only_one_to_the_same_take_is_a_conflict(project_with):
    folder = project_with(table := "file,label,start,end,note\nday1.mp4,a,1,2,x\nday2.mp4,b,1,2,y\n")
    version = folder.open("day1.mp4").version
    folder.path("labels.csv").write_text(table := table.replace(",x", ",mine").replace(",b,", ",c,"))
    version = folder.label("day1.mp4", [kx.Event("a", 1, 3)], version)
    assert table_of(folder) == table.replace("1,2,mine", "1,3,mine")
    folder.path("labels.csv").write_text(table)
    with pytest.raises(kx.KinelexError, match="changed elsewhere"):
        folder.label("day1.mp4", [kx.Event("a", 1, 4)], version)
    assert table_of(folder) == table


def test_a_table_that_changes_while_it_is_edited_is_not_written(project_with):
    folder = project_with("file,label\nday1.mp4,a\n")
    editor = LabelEditor(folder.path("labels.csv"))
    editor.relabel(*editor.marks, "b")
    folder.path("labels.csv").write_text(table := "file,label\nday1.mp4,c\n")
    with pytest.raises(kx.KinelexError, match="changed elsewhere"):
        editor.save()
    assert table_of(folder) == table


def test_a_change_after_which_other_rows_would_be_misread_is_refused(project_with):
    folder = project_with(table := "file\tlabel\tstart\tend\nday1.mp4\ta\t1,5\t2\nday1.mp4\tb\t3,125\t4\n")
    with pytest.raises(kx.KinelexError, match="would be misread"):
        label(folder, folder.open("day1.mp4").events[1:])
    assert table_of(folder) == table


def test_takes_are_saved_beside_an_export_from_boris(project_with, recording):
    export = "Observation id,Behavior,Behavior type,Start (s),Stop (s)\nday1,wave,STATE,1.0,3.0\n"
    folder = project_with(export)
    folder.add("takes/take-001.csv", recording, [kx.Event("bow", 2, 4)])
    listed = {take["file"]: (take["labels"], take["source"]) for take in Listing.of(Folder(folder.root)).takes}
    assert listed == {"day1.csv": (["wave"], "labels.csv"), "takes/take-001.csv": (["bow"], None)}
    assert (folder.root / "labels.csv").read_text() == export
    assert sorted(kx.project.load(folder.root).clips().annotations) == ["bow", "wave"]
