import json
import pickle
import subprocess
import sys
import zipfile
from copy import deepcopy
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import kinelex as kx
from kinelex.core.limits import MAX_NESTING
from kinelex.persistence import archive as storage
from kinelex.persistence import migrations, schema

RELEASED = Path(__file__).parents[1] / "models" / "format-1"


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
        members = {each: archive.read(each) for each in archive.namelist()}
        comment = archive.comment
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
    assert json.loads(document)["version"] == schema.VERSION
    assert all(np.load(BytesIO(array), allow_pickle=False).dtype != object for array in arrays)


def test_saving_what_was_loaded_gives_the_same_bytes(path):
    kx.save(kx.load(path), path.with_name("again.klx"))
    assert path.with_name("again.klx").read_bytes() == path.read_bytes()


def test_settings_keep_their_values_and_labels_their_types(clips, path):
    settings = {"mirror": {7: np.False_}, "reject": np.float32(0.25), "random_state": 2**70}
    kx.save(kx.Recognizer(**settings).fit(clips.recordings[:4], [3, 3, 7, 7]), path)
    loaded = kx.load(path)
    assert (loaded.get_params(), loaded.classes_.tolist()) == (settings, [3, 7])


def test_a_setting_that_is_newer_than_the_file_gets_its_default(path):
    document = storage.read(path, schema.VERSION)
    del document["estimator"]["settings"]["epochs"]
    storage.write(document, path)
    assert (kx.load(path).epochs, kx.load(path).grid) == (8, 3)


def test_an_array_of_the_wrong_kind_is_refused(path):
    document = storage.read(path, schema.VERSION)
    document["model"]["posteriors"] = document["model"]["posteriors"].ravel()
    storage.write(document, path)
    with pytest.raises(kx.KinelexError, match="damaged"):
        kx.load_model(path)


def test_reading_options_are_kept_beside_the_model_through_loading_and_saving(clips, path):
    options = kx.io.ReadOptions("body-25b", 25, "none", (640, 480), True)
    few = clips.take(clips.subjects == 1)
    untimed = kx.Corpus([clip.replace(fps=None) for clip in few.recordings], few.labels)
    with pytest.warns(kx.KinelexWarning, match="recogniser alone"):
        kx.save(kx.project.train(untimed, options=options), path)
    kx.save(kx.load(path), path)
    assert kx.load_model(path).read_options == options
    assert storage.read(path, schema.VERSION)["read_options"]["image_size"] == [640, 480]


def test_a_frozen_model_shows_its_labels_and_says_how_to_save_it(model, path):
    frozen = kx.load_model(path)
    assert repr(frozen) == f"DAMModel(labels={model.classes_.tolist()})"
    with pytest.raises(kx.KinelexError, match=r"kx\.load, not load_model"):
        kx.save(frozen, path)


def test_a_transformer_is_no_model_for_the_commands(clips, path):
    kx.save(kx.DAMTransformer(grid=2).fit(clips.recordings), path)
    with pytest.raises(kx.KinelexError, match="holds a transformer"):
        kx.load_model(path)


def keys_of(value):
    if isinstance(value, dict):
        return {key: keys_of(item) for key, item in value.items()}
    return [keys_of(item) for item in value] if isinstance(value, list) else None


@pytest.mark.parametrize("old", sorted(RELEASED.glob("*.klx")), ids=lambda path: path.stem)
def test_a_migration_is_pure_and_gives_the_keys_of_the_schema(old):
    document = storage.read(old, schema.VERSION)
    before = pickle.dumps(deepcopy(document))
    migrated = migrations.migrated(document)
    assert pickle.dumps(deepcopy(document)) == before
    assert keys_of(migrated) == keys_of(schema.document_of(kx.load(old)))


def test_every_kind_of_model_runs_without_scikit_learn():
    script = """
import sys, numpy as np, kinelex as kx
for path in sys.argv[1:]:
    model = kx.load_model(path)
    clip = kx.Recording(np.random.default_rng(0).random((30, len(model.layout.source), 3)), model.layout.source, 15)
    print(model.recognize(clip).score > 0, model.tuned().detect(clip) == model.stream().flush())
print("sklearn" in sys.modules)"""
    paths = [RELEASED / f"{name}.klx" for name in ("body", "body-dam", "body-stats-calculus")]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True"] * 6 + ["False"]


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
    rewrite(path, "kinelex.json", lambda _: json.dumps({"version": schema.VERSION + 1}))
    with pytest.raises(kx.KinelexError, match=r"newer Kinelex.*Upgrade"):
        kx.load(path)


def test_an_oversized_model_is_neither_read_nor_written(model, path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(kx.KinelexError, match="the limit for a model"):
        kx.load(path)
    with pytest.raises(kx.KinelexError, match="the limit for a model"):
        kx.save(model, path)


def test_an_over_nested_file_is_refused(path):
    storage.write({"version": schema.VERSION, "model": json.loads("[" * 2 * MAX_NESTING + "]" * 2 * MAX_NESTING)}, path)
    with pytest.raises(kx.KinelexError, match="nested more than"):
        kx.load(path)
    rewrite(path, "kinelex.json", lambda _: "[" * 100_000)
    with pytest.raises(kx.KinelexError, match="not a Kinelex model"):
        kx.load(path)


def test_a_scrambled_file_is_refused_unless_the_model_is_intact(model, path, new_clips):
    whole = path.read_bytes()
    random = np.random.default_rng(0)
    refused = 0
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
        ("kinelex.json", lambda text: text.replace(b'"centres"', b'"centers"')),
        ("kinelex.json", lambda text: text.replace(b'"DAMClassifier"', b'"Popen"')),
        ("1.npy", lambda array: array.replace(b"}", b"(", 1)),
        ("1.npy", lambda array: array[:-4] + b"\xff" * 4),
    ],
)
def test_an_edited_file_is_refused(path, name, change):
    rewrite(path, name, change)
    with pytest.raises(kx.KinelexError, match="damaged"):
        kx.load(path)


@pytest.mark.parametrize("extra", [object(), np.array([object()])], ids=["object", "array of objects"])
def test_what_needs_pickle_is_not_saved(model, path, extra):
    model.set_params(random_state=extra)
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
