import csv
import multiprocessing
import os
from datetime import time

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kinelex as kx
from kinelex.io.labels import read_labels
from kinelex.io.tables import read_table, write_table

CLEAN = "time,nose_x,nose_y,left_ear_x,left_ear_y\n0,1.5,-2.25,3,4\n0.5,1234.5,2,,\n61.25,1.75,2,3,4.125\n"
AS_PEOPLE_SAVE_IT = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "words and units": CLEAN.replace("time", "Time (s)").replace("_x", " X").replace("_y", " Y"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": "Übung 3, Montag\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "quotes": "".join(",".join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    "minutes": CLEAN.replace("\n0,", "\n00:00.0,").replace("\n0.5", "\n0:00.5").replace("61.25", "01:01.25"),
    "words for nothing": CLEAN.replace("2,,", "2,NA,None"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.mark.parametrize("text", [CLEAN, *AS_PEOPLE_SAVE_IT.values()], ids=["clean", *AS_PEOPLE_SAVE_IT])
def test_a_table_as_people_save_it_reads_like_the_clean_one(save, text):
    (clip,) = kx.read(save("take.csv", text))
    assert clip.skeleton.joints == ("nose", "left_ear")
    assert clip.times.tolist() == [0, 0.5, 61.25]
    expected = [[[1.5, -2.25], [3, 4]], [[1234.5, 2], [np.nan, np.nan]], [[1.75, 2], [3, 4.125]]]
    np.testing.assert_array_equal(clip.positions, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.75", "oops"), "line 4: nose_x should be a number, not 'oops'"),
        ("title\n\n" + CLEAN.replace("\n61.25", "\n\nlate"), "line 7: time should be a time"),
        (CLEAN.replace("2,,", "2,,,7"), "line 3: it has 6 cells, but the table has 5"),
        (CLEAN.removesuffix(",4.125\n"), "line 4: it stops after 4 of 5 cells"),
        ('time,a_x,a_y\n0,"1,234",2\n', "line 2: '1,234' may have a decimal comma or mark thousands"),
        ("time,a_x,a_y,b_x\n0,1,2,3\n", "stand alone: b_x"),
        ("time,a_x,a_y,A_X\n0,1,2,3\n", "two columns give the x of a"),
        ("", "is empty"),
    ],
)
def test_an_error_names_the_file_and_the_place(save, text, message):
    with pytest.raises(kx.KinelexError, match=f"take.csv.*{message}"):
        kx.read(save("take.csv", text))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused_with_the_remedy(tmp_path, encoding):
    (tmp_path / "take.csv").write_text("Übung\n" + CLEAN, encoding=encoding)
    with pytest.raises(kx.KinelexError, match=r"take.csv is not UTF-8.*Save it"):
        kx.read(tmp_path / "take.csv")


def test_cells_that_look_like_numbers_stay_text(save):
    table = read_table(save("labels.csv", "My labels\nSubject;Start\n007;1:02:03,5\n\n1.10;2 s\n"))
    assert table.text(table.require("subject")) == ["007", "1.10"]
    assert table.seconds(1).tolist() == [3723.5, 2]
    assert [table.line(0), table.line(1)] == [3, 5]


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "wave"]
    write_table(tmp_path / "out.csv", {"=label": labels, "start": np.arange(-3.0, 4)})
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[0] for row in rows] == ["'=label", "'=1+1", "'+a", "'-b", "'@c", "''=d", "'e", "wave"]
    assert rows[1][1] == "-3.0"
    table = read_table(tmp_path / "out.csv")
    assert (table.names, table.text(0)) == (["=label", "start"], labels)


@given(st.lists(st.text("=+-@'\",; \t\nab1.é挥", max_size=6).map(str.strip), min_size=1, max_size=5))
def test_any_text_reads_back_unchanged(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "text.csv"
    write_table(path, {"file": ["a.csv"] * len(labels), "label": labels, "start": [1.5] * len(labels)})
    assert read_table(path).text(1) == labels


def test_a_name_that_is_not_utf8(save):
    assert len(kx.read(save(os.fsdecode(b"caf\xe9.csv"), CLEAN))[0]) == 3


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_workers_read_and_write_once_the_parent_has(save, tmp_path):
    path = save("take.csv", CLEAN)
    labels = save("labels.csv", "file,label,start,end\ntake.csv,wave,0,1\n")
    (clip,) = kx.read(path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(kx.read, [path]).get(60)[0].times.tolist() == clip.times.tolist()
        pool.apply_async(kx.write, [clip, tmp_path / "copy.csv"]).get(60)
        assert pool.apply_async(read_labels, [labels]).get(60)[0].label == "wave"
        with pytest.raises(kx.KinelexError, match=r"absent\.csv"):
            pool.apply_async(kx.read, [tmp_path / "absent.csv"]).get(60)
    assert len(kx.read(tmp_path / "copy.csv")[0]) == 3


def test_parquet_reads_like_the_same_csv(save, tmp_path):
    (expected,) = kx.read(path := save("take.csv", CLEAN))
    frame = pl.read_csv(path)
    for times in (
        pl.col("time"),
        pl.duration(milliseconds=pl.col("time") * 1000),
        pl.from_epoch(pl.col("time") * 1e3 + 1e12, "ms"),
    ):
        frame.with_columns(time=times).write_parquet(tmp_path / "take.parquet")
        (clip,) = kx.read(tmp_path / "take.parquet")
        np.testing.assert_array_equal(clip.positions, expected.positions)
        np.testing.assert_allclose(clip.times, expected.times)


def test_parquet_with_a_row_for_each_point_or_a_list_for_each_joint(tmp_path, fractions):
    points = pl.DataFrame(fractions.reshape(-1, 3), list("xyz"))
    points.with_columns(
        frame=np.arange(198) // 33, type=pl.lit("pose"), landmark_index=np.arange(198) % 33
    ).write_parquet(tmp_path / "long.parquet")
    pl.DataFrame({f"landmark_{at}": fractions[:, at].tolist() for at in range(33)}).write_parquet(
        tmp_path / "lists.parquet"
    )
    for name in ("long.parquet", "lists.parquet"):
        np.testing.assert_allclose(kx.read(tmp_path / name, image_size=(1, 1))[0].positions, fractions, rtol=1e-6)


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["My labels"],
        [],
        ["file", "label", "start", "end", "subject"],
        ["a.csv", 'a, "b"', 1.5, time(0, 1, 2, 500_000), 7],
    ]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "labels.xlsx")
    (mark,) = read_labels(tmp_path / "labels.xlsx")
    assert (mark.label, mark.start, mark.end, mark.subject) == ('a, "b"', 1.5, 62.5, "7")
    assert mark.place.endswith("line 4")
    assert not kx.io.is_recording(tmp_path / "labels.xlsx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_damaged_workbook_or_parquet_file_is_named(save, name):
    with pytest.raises(kx.KinelexError, match=rf"{name}: it is not a .*, or it is damaged"):
        kx.read(save(name, "PAR1 and so on"))
