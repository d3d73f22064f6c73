import pympi
import pytest

from kinelex import KinelexError, KinelexWarning
from kinelex.io.labels import Mark, read_labels, write_labels


@pytest.fixture
def document(tmp_path):
    eaf = pympi.Eaf()
    eaf.add_linked_file("file:///C:/lab/day%201.mp4", time_origin=500)
    eaf.add_linguistic_type("within", "Included_In")
    eaf.add_linguistic_type("gloss", "Symbolic_Association", timealignable=False)
    eaf.add_tier("gestures", part="s1")
    eaf.add_tier("strokes", "within", parent="gestures")
    eaf.add_tier("meaning", "gloss", parent="strokes")
    eaf.add_tier("groom")
    eaf.add_annotation("gestures", 1000, 2500, " wave ")
    eaf.add_annotation("gestures", 3000, 3500, "")
    eaf.add_annotation("strokes", 1200, 2000, "stroke")
    eaf.add_ref_annotation("meaning", "strokes", 1500, "hello")
    eaf.add_annotation("groom", 4000, 5000, "")
    eaf.to_file(tmp_path / "a.eaf")
    return tmp_path / "a.eaf"


def test_several_tiers_need_a_choice(document):
    with pytest.raises(KinelexError, match=r"gestures, strokes, meaning, groom.*--tier"):
        read_labels(document)
    with pytest.raises(KinelexError, match=r"--tier can be.*gestures"):
        read_labels(document, ["typo"])


def test_times_count_from_the_start_of_the_video(document):
    with pytest.warns(KinelexWarning, match="left out 1 annotations"):
        [mark] = read_labels(document, ["gestures"])
    assert mark == Mark("a.eaf", "wave", 1.5, 3.0, "s1")
    assert mark.aliases == ("day 1.mp4",)


def test_a_referring_tier_has_its_parents_times_and_a_blank_tier_names_itself(document):
    marks = read_labels(document, ["meaning", "groom"])
    assert [(mark.label, mark.start, mark.end) for mark in marks] == [("hello", 1.7, 2.5), ("groom", 4.5, 5.5)]


def test_overlaps_and_people_get_tiers_of_their_own(tmp_path):
    marks = [Mark("a.csv", "<b>&", 1, 3, person="1"), Mark("a.csv", "y", 2, 4, person="1"), Mark("a.csv", "y", 2, 4)]
    (tmp_path / "a.mp4").touch()
    write_labels(tmp_path / "out.eaf", marks)
    eaf = pympi.Eaf(tmp_path / "out.eaf")
    assert list(eaf.get_tier_names()) == ["actions of person 1", "actions of person 1 (2)", "actions"]
    assert eaf.get_linked_files()[0]["RELATIVE_MEDIA_URL"] == "./a.mp4"
    assert read_labels(tmp_path / "out.eaf") == marks


def test_a_symbolic_subdivision_shares_its_parents_span(samples):
    path = samples / "elan/turkish.eaf"
    words = [mark for mark in read_labels(path, ["P-Word"]) if mark.end <= 3.59]
    step = (3.59 - 0.04) / len(words)
    assert [mark.label for mark in words[:3]] == ["dün", "akşam", "koşa"]
    assert [mark.start for mark in words] == pytest.approx([0.04 + step * at for at in range(len(words))])
    morphemes = [mark for mark in read_labels(path, ["P-Morph"]) if words[2].start <= mark.start < words[2].end]
    assert [mark.end - mark.start for mark in morphemes] == pytest.approx([step / 2] * 2)


def test_subdivisions_follow_their_chain_and_need_no_times(tmp_path):
    eaf = pympi.Eaf()
    eaf.add_tier("phases", parent="default")
    eaf.add_tier("parts", parent="phases")
    eaf.timeslots.update(ts1=1000, ts2=None, ts3=4000)
    eaf.tiers["default"][0]["a1"] = ("ts1", "ts3", "wave", None)
    eaf.tiers["phases"][0].update(a3=("ts2", "ts3", "down", None), a2=("ts1", "ts2", "up", None))
    eaf.tiers["parts"][1].update(a5=("a3", "late", "a4", None), a4=("a3", "early", None, None))
    eaf.to_file(tmp_path / "a.eaf")
    marks = read_labels(tmp_path / "a.eaf", ["phases", "parts"])
    spans = {mark.label: (mark.start, mark.end) for mark in marks}
    assert spans == {"up": (1, 2.5), "down": (2.5, 4), "early": (2.5, 3.25), "late": (3.25, 4)}


@pytest.mark.parametrize("url", [r"file:///C:\lab\day1.mp4", r"C:\lab\day1.mp4", "file://nas/lab%5Cday1.mp4"])
def test_windows_media_paths_name_the_video(tmp_path, url):
    eaf = pympi.Eaf()
    eaf.add_linked_file(url, mimetype="video/mp4")
    eaf.add_annotation("default", 0, 1000, "wave")
    eaf.to_file(tmp_path / "a.eaf")
    assert read_labels(tmp_path / "a.eaf")[0].aliases == ("day1.mp4",)


def test_only_what_xml_cannot_hold_is_refused(tmp_path):
    marks = [Mark("a.csv", f"a{character}b", at, at + 1) for at, character in enumerate("\u00a0\u3000\u200c\u200f")]
    write_labels(tmp_path / "out.eaf", marks)
    assert read_labels(tmp_path / "out.eaf") == marks
    with pytest.raises(KinelexError, match="cannot hold"):
        write_labels(tmp_path / "out.eaf", [Mark("a.csv", "a\x01b", 0, 1)])
