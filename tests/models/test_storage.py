import json
import pickle
import subprocess
import sys
import zipfile
from io import BytesIO

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import kinelex as kx
from kinelex.core.limits import MAX_NESTING
from kinelex.models import storage


@pytest.fixture
def model(clips):
    return kx.DAMClassifier(frames=8, grid=3, components=4).fit(clips.recordings, clips.labels)


@pytest.fixture
def path(model, tmp_path):
    kx.save(model, tmp_path / "model.klx")
    return tmp_path / "model.klx"


def rewrite(path, name, change):
    """Alter one member as an archive manager would, leaving a sound zip file."""
    with zipfile.ZipFile(path) as archive:
        members, comment = {each: archive.read(each) for each in archive.namelist()}, archive.comment
    with zipfile.ZipFile(path, "w") as archive:
        archive.comment = comment
        for each, content in members.items():
            archive.writestr(each, change(content) if each == name else content)


def scrambled(content, random):
    values = np.frombuffer(content, np.uint8).copy()
    values[random.integers(len(values), size=3)] ^= random.integers(1, 256, size=3, dtype=np.uint8)
    return values.tobytes()


def test_a_fresh_process_gives_identical_scores(model, path, new_clips):
    script = """
import pickle, sys, kinelex
pickle.dump(kinelex.load(sys.argv[1]).predict_proba(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"""
    clips = new_clips.recordings
    done = subprocess.run(
        [sys.executable, "-c", script, path], input=pickle.dumps(clips), capture_output=True, check=True
    )
    assert (pickle.loads(done.stdout) == model.predict_proba(clips)).all()


def test_a_file_holds_only_json_and_plain_arrays(path):
    with zipfile.ZipFile(path) as archive:
        document, *arrays = map(archive.read, archive.namelist())
    assert json.loads(document)["version"] == storage.FORMAT_VERSION
    assert all(np.load(BytesIO(array), allow_pickle=False).dtype != object for array in arrays)


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    kx.save(kx.load(path), path.with_name("again.klx"))
    assert path.with_name("again.klx").read_bytes() == path.read_bytes()


def test_values_keep_their_types(model, path):
    model.extras_ = {(1, "é"): [None, True, 2**70, float("inf"), np.float32(0.1)], "array": ("kind", "state")}
    kx.save(model, path)
    assert repr(kx.load(path).extras_) == repr(model.extras_)


def test_a_truncated_file_is_refused(path):
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 211), *range(len(whole) - 40, len(whole))]:
        path.write_bytes(whole[:length])
        with pytest.raises(kx.KinelexError, match=r"model\.klx.*truncated"):
            kx.load(path)


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write(b"time,nose_x,nose_y\n"),
        lambda file: pickle.dump(DummyClassifier(), file),
        lambda file: np.savez(file, weights=np.ones(3)),
    ],
    ids=["text", "pickle", "another zip"],
)
def test_a_foreign_file_is_refused(path, write):
    with path.open("wb") as file:
        write(file)
    with pytest.raises(kx.KinelexError, match="not a Kinelex model"):
        kx.load(path)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    for path in (tmp_path / "absent.klx", tmp_path):
        with pytest.raises(kx.KinelexError, match=f"Cannot read the model .*{path.name}"):
            kx.load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, "kinelex.json", lambda _: json.dumps({"version": storage.FORMAT_VERSION + 1}))
    with pytest.raises(kx.KinelexError, match=r"newer Kinelex.*Upgrade"):
        kx.load(path)


def test_an_oversized_model_is_neither_read_nor_written(model, path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(kx.KinelexError, match="the limit for a model"):
        kx.load(path)
    with pytest.raises(kx.KinelexError, match="the limit for a model"):
        kx.save(model, path)


def test_an_over_nested_file_is_refused(model, path):
    model.extras_ = json.loads("[" * 2 * MAX_NESTING + "]" * 2 * MAX_NESTING)
    kx.save(model, path)
    with pytest.raises(kx.KinelexError, match="nested more than"):
        kx.load(path)
    rewrite(path, "kinelex.json", lambda _: "[" * 100_000)
    with pytest.raises(kx.KinelexError, match="not a Kinelex model"):
        kx.load(path)


def test_a_scrambled_file_is_refused_unless_the_model_is_intact(model, path, new_clips):
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for start in [0] * 100 + [len(whole) - 500] * 300:  # the zip's directory is at the end, and has no checksum
        path.write_bytes(whole[:start] + scrambled(whole[start:], random))
        try:
            loaded = kx.load(path)
        except kx.KinelexError:
            refused += 1
        else:
            assert (loaded.predict_proba(new_clips.recordings) == model.predict_proba(new_clips.recordings)).all()
    assert refused > 300


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("kinelex.json", lambda text: text.replace(b'"frames": 8', b'"frames": 0')),
        ("kinelex.json", lambda text: text.replace(b'"centres_"', b'"centers_"')),
        ("kinelex.json", lambda text: text.replace(b'"Layout"', b'"Popen"')),
        ("1.npy", lambda array: array.replace(b"}", b"(", 1)),
        ("1.npy", lambda array: array[:-4] + b"\xff" * 4),
    ],
)
def test_an_edited_file_is_refused(path, name, change):
    rewrite(path, name, change)
    with pytest.raises(kx.KinelexError, match="damaged"):
        kx.load(path)


@pytest.mark.parametrize("extra", [object(), np.array([None])], ids=["object", "array of objects"])
def test_what_needs_pickle_is_not_saved(model, path, extra):
    model.extra_ = extra
    with pytest.raises(kx.KinelexError, match="cannot be saved"):
        kx.save(model, path)


def test_only_our_own_fitted_models_are_saved(tmp_path):
    for model, message in ((DummyClassifier(), "Only Kinelex's own"), (kx.DAMClassifier(), "Call fit first")):
        with pytest.raises(kx.KinelexError, match=message):
            kx.save(model, tmp_path / "model.klx")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "raised"), [(OSError(28, "No space left"), kx.KinelexError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_failed_save_leaves_the_old_file_and_no_litter(model, path, monkeypatch, fault, raised):
    def fail(*_, **__):
        raise fault

    before = path.read_bytes()
    monkeypatch.setattr(np, "save", fail)
    with pytest.raises(raised):
        kx.save(model, path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [before]


def test_saving_into_a_missing_folder_is_explained(model, tmp_path):
    with pytest.raises(kx.KinelexError, match=r"Cannot write .*absent"):
        kx.save(model, tmp_path / "absent" / "model.klx")
