"""`kinelex export`: which models it takes, and what it does to the folder."""

import os
import sys
from functools import partial

import numpy as np
import pytest

import kinelex as kx
from kinelex._util.deputy import in_passing_deputy
from kinelex.export import compiler

pytestmark = [pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning"), pytest.mark.usefixtures("compiled")]

PLAY = "return play(detector.stream(), given)"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "web"


def take_for(model, released, name):
    if name == "default":
        return kx.read(released / "recording.csv")[0]
    positions = np.load(released / "takes.npz")[name.partition("-")[0]]
    return kx.Recording(positions, model.layout.source, 15, up=model.layout.up)


def given(take):
    return {"frames": take.positions, "times": take.seconds.tolist()}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["body", "body-repetitions", "default", "hand"])
def test_a_format_1_detector_needs_no_module_of_its_own(kinelex, run, released, model, folder, agree, name):
    old = kx.load_model(released / f"{name}.klx")
    assert old.new_state()._numba_type_ == model.new_state()._numba_type_
    result = kinelex("export", released / f"{name}.klx", "-o", folder)
    assert (result.status, result.out.strip(), result.err) == (0, str(folder), "")
    take = take_for(old, released, name)
    agree(run(folder, PLAY, given(take)), old.detect(take), fewest=2)


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        (["--only", "wave"], {"only": "wave"}),
        (["--sensitivity", "0.3"], {"sensitivity": 0.3}),
        (["--sensitivity", "squat=0", "--lookahead", "1"], {"sensitivity": {"squat": 0}, "lookahead": 1}),
    ],
)
def test_tuning_goes_with_the_model(kinelex, node, released, folder, agree, options, settings):
    model = kx.load_model(released / "body.klx")
    tuned = model.tuned(**settings)
    assert tuned.new_state()._numba_type_ == model.new_state()._numba_type_
    take = take_for(model, released, "body")
    assert kinelex("export", released / "body.klx", "-o", folder, *options).status == 0
    assert len(tuned.detect(take)) != len(model.detect(take))
    agree(node(folder, PLAY, given(take)), tuned.detect(take), fewest=2)


@pytest.mark.parametrize(
    ("labels", "kind"), [([7, 11], "number"), (["__proto__", "</script> \N{WAVING HAND SIGN}"], "string")]
)
def test_labels_come_back_as_they_were(node, export, clips, new_streams, agree, labels, kind):
    pairs = zip(clips.recordings, clips.annotations, strict=True)
    names = dict(zip(["wave", "squat"], labels, strict=True))
    detector = kx.Detector().fit(*zip(*[(clip, names[label]) for clip, label in pairs if label in names], strict=True))
    take = new_streams.recordings[0]
    script = "const stream = detector.stream(); return [play(stream, given), Object.keys(stream.scores)]"
    folder = export(detector)
    theirs, scored = node(folder, script, given(take))
    agree(theirs, detector.detect(take), fewest=4)
    assert set(scored) == set(map(str, labels))
    assert f"export type Label = {kind};".encode() in (folder / "detector.d.ts").read_bytes()


@pytest.mark.parametrize("name", ["dam", "stats-calculus", "body-dam-classifier", "body-stats-calculus-classifier"])
def test_the_papers_methods_are_refused(kinelex, released, folder, name):
    result = kinelex("export", released / f"{name}.klx", "-o", folder)
    assert result.status == 2 and "Only the default detector" in result.err and not folder.exists()


def test_what_is_no_detector_is_refused(model, folder):
    with pytest.raises(kx.KinelexError, match="only names clips"):
        kx.export.to_web(model.recognizer, folder)
    with pytest.raises(kx.KinelexError, match=r"not a str.*load_model"):
        kx.export.to_web("model.klx", folder)
    with pytest.raises(ValueError, match="fit"):
        kx.export.to_web(kx.Detector(), folder)


def test_the_extra_is_needed_only_to_compile(kinelex, released, folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    assert kinelex("export", released / "hand.klx", "-o", tmp_path / "cached").status == 0
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path / "empty"))
    result = kinelex("export", released / "hand.klx", "-o", folder)
    assert result.status == 2 and '"export" extra' in result.err and not folder.exists()


def test_the_module_is_compiled_with_a_note_and_again_only_if_it_is_damaged(model, tmp_path, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path))
    modules = iter([b"first", b"second"])
    monkeypatch.setattr(compiler, "in_passing_deputy", lambda *_: "")
    monkeypatch.setattr(compiler, "_compile", lambda _: next(modules))
    state_type = model.new_state()._numba_type_
    with pytest.warns(kx.KinelexWarning, match="Compiling"):
        assert compiler.web_assembly(state_type) == compiler.web_assembly(state_type) == b"first"
    next(tmp_path.rglob("*.wasm")).write_bytes(b"fir")
    assert compiler.web_assembly(state_type) == b"second"


def test_a_compiler_that_dies_is_said_to(model, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("KINELEX_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "in_passing_deputy", lambda _: in_passing_deputy(partial(os._exit, 1)))
    with pytest.raises(kx.KinelexError, match="Compiling the kernels failed"):
        kx.export.to_web(model, folder)


@pytest.mark.skipif(os.name != "posix", reason="only there does signal 0 merely ask")
def test_the_compilers_process_ends_with_its_job():
    with pytest.raises(ProcessLookupError):
        os.kill(in_passing_deputy(os.getpid), 0)


def test_an_export_replaces_an_earlier_one_and_leaves_the_users_work(kinelex, released, folder, tmp_path):
    folder.mkdir()
    (folder / "package.json").write_text("my app")
    kinelex("export", released / "body.klx", "-o", folder)
    (folder / "index.html").write_text("my page")
    (folder / "notes.txt").write_text("my notes")
    result = kinelex("export", released / "hand.klx", "-o", folder)
    assert result.status == 0

    kinelex("export", released / "hand.klx", "-o", tmp_path / "fresh")
    fresh = contents(tmp_path / "fresh") | {"notes.txt": b"my notes"}
    changed = {name: text for name, text in contents(folder).items() if text != fresh[name]}
    assert changed.pop("kinelex-export.json") and changed == {"package.json": b"my app", "index.html": b"my page"}
    (folder / "index.html").unlink()
    assert kinelex("export", released / "hand.klx", "-o", folder).status == 0
    assert contents(folder)["index.html"] == fresh["index.html"] and (folder / "notes.txt").exists()


def test_force_replaces_only_the_files_that_the_error_named(kinelex, released, folder):
    kinelex("export", released / "hand.klx", "-o", folder)
    for name in ["detector.js", "package.json", "index.html", "example/page.js"]:
        (folder / name).write_text("mine")
    assert "since: detector.js. " in " ".join(kinelex("export", released / "hand.klx", "-o", folder).err.split())
    assert kinelex("export", released / "hand.klx", "-o", folder, "--force").status == 0
    mine = {name for name, text in contents(folder).items() if text == b"mine"}
    assert mine == {"package.json", "index.html", "example/page.js"}


def test_it_says_which_files_it_kept(model, folder):
    kx.export.to_web(model, folder)
    (folder / "example" / "page.js").write_text("mine")
    with pytest.warns(kx.KinelexWarning, match="Kept your own example/page.js"):
        kx.export.to_web(model, folder)


def test_a_needed_file_that_is_the_users_stops_it_unless_it_is_forced(kinelex, released, folder):
    folder.mkdir()
    (folder / "detector.js").write_text("mine")
    result = kinelex("export", released / "hand.klx", "-o", folder)
    assert result.status == 2 and "detector.js" in result.err and "--force" in result.err
    assert contents(folder) == {"detector.js": b"mine"}
    assert kinelex("export", released / "hand.klx", "-o", folder, "--force").status == 0
    assert b"export async function load" in contents(folder)["detector.js"]


@pytest.mark.parametrize("name", ["web", "web/example", "web/model.bin/inner"])
def test_even_force_puts_no_folder_in_the_place_of_a_file_or_the_reverse(kinelex, released, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    result = kinelex("export", released / "hand.klx", "-o", tmp_path / "web", "--force")
    assert result.status == 2 and "folder" in result.err and contents(tmp_path) == {name: b"mine"}
