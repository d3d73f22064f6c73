import json

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kinelex as kx

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

NODES = ["beak", "port", "starboard"]
BIRD = np.array([[20.0, 10], [10, 30], [30, 30]])
USER, PREDICTED = 0, 1
FIELDS = {
    "frames": "frame_id video frame_idx instance_id_start instance_id_end",
    "instances": "instance_id instance_type frame_id skeleton track from_predicted score point_id_start point_id_end",
    "points": "x y visible complete",
    "pred_points": "x y visible complete score",
}


def metadata(nested):
    """The file lists the nodes in another order than the skeleton does, and a symmetry comes before any edge."""
    symmetry, edge = ({"py/reduce": [{"py/type": "sleap.skeleton.EdgeType"}, {"py/tuple": [n]}]} for n in (2, 1))
    links = [(0, 1, symmetry), (1, 0, {"py/id": 1}), (2, 0, edge), (2, 1, {"py/id": 2})]
    graph = {
        "nodes": [{"id": 2}, {"id": 0}, {"id": 1}],
        "links": [{"source": source, "target": target, "type": kind} for source, target, kind in links],
    }
    nodes = [{"name": name} for name in ("port", "starboard", "beak")]
    return json.dumps({"nodes": nodes, "skeletons": [{"nx_graph": graph} if nested else graph]})


@pytest.fixture
def slp(tmp_path):
    """A function that writes {(video, frame): [(type, track, points, from_predicted), ...]} as a .slp file."""

    def write(frames, version=1.2, matrices=False):
        tables = {name: [] for name in FIELDS}
        instances = tables["instances"]
        for at, ((video, frame), listed) in enumerate(frames.items()):
            tables["frames"].append((at, video, frame, len(instances), len(instances) + len(listed)))
            for kind, track, places, origin in listed:
                points = tables["pred_points" if kind else "points"]
                instances.append((len(instances), kind, at, 0, track, origin, 1, len(points), len(points) + 3))
                points += [(abs(x), y, x > 0, 1, 0.05)[: 4 + kind] for x, y in places]  # x < 0 stands for hidden
        with h5py.File(path := tmp_path / "a.slp", "w") as file:
            for name, rows in tables.items():
                fields = FIELDS[name].split()
                types = [(field, "f8" if "points" in name else "i8") for field in fields]
                file[name] = np.array(rows, "f8" if matrices else types)
                if matrices:
                    file[name].attrs["field_names"] = json.dumps(fields)
            file.create_group("metadata").attrs.update(format_id=version, json=np.bytes_(metadata(matrices)))
            file["tracks_json"] = [b'[0,"hen"]', b'[0,"cock"]']
            videos = [{"backend": {"filename": f"C:\\day{n}.mp4", "fps": 10 * n}} for n in (1, 2)]
            file["videos_json"] = [json.dumps(video).encode() for video in videos]
        return path

    return write


@pytest.mark.parametrize(("version", "matrices", "shift"), [(1.0, False, -0.5), (1.2, False, 0), (2.4, True, 0)])
def test_tracks_corrections_and_skeleton(slp, version, matrices, shift):
    hidden = BIRD * [[1, 1], [-1, 1], [1, 1]]
    frames = {
        (1, 1): [(PREDICTED, 1, BIRD * 2, -1), (PREDICTED, 0, BIRD + 99, -1), (USER, 0, hidden, -1)],
        (1, 0): [(PREDICTED, 0, BIRD + 1, -1), (PREDICTED, 1, BIRD * 2 + 1, -1)],
        (0, 7): [],
    }
    cock, hen = kx.read(slp(frames, version, matrices))
    assert (cock.person, hen.person, hen.up, hen.fps) == ("cock", "hen", "-y", 20)
    assert_array_equal(cock.positions - shift, [BIRD * 2 + 1, BIRD * 2])
    assert_array_equal(hen.positions - shift, [BIRD + 1, [BIRD[0], [np.nan] * 2, BIRD[2]]])
    assert hen.skeleton == kx.Skeleton(NODES, [("beak", "port"), ("beak", "starboard")], mirror=[NODES[1:]])


def test_a_correction_without_tracks_replaces_its_prediction(slp):
    (bird,) = kx.read(slp({(0, 0): [(PREDICTED, -1, BIRD + 99, -1), (USER, -1, BIRD, 0)]}))
    assert_array_equal(bird.positions, [BIRD])


def test_several_videos_are_not_taken_for_one(slp):
    with pytest.raises(kx.KinelexError, match=r"2 videos \(day1.mp4, day2.mp4\).*Export Analysis"):
        kx.read(slp({(video, 0): [(USER, 0, BIRD, -1)] for video in (0, 1)}))


def test_a_version_from_the_future_is_refused(slp):
    with pytest.raises(kx.KinelexError, match="version 3 of"):
        kx.read(slp({}, version=3.0))


@pytest.mark.parametrize("axes", [None, ["frame", "track", "node", "xy"]])
def test_analysis_hdf5_in_any_order_of_axes(tmp_path, axes):
    tracks = np.array([[BIRD * 2 + at, BIRD + at] for at in range(4)])
    tracks[0, 1] = np.nan
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["tracks"] = tracks if axes else tracks.transpose(1, 3, 2, 0)
        file["tracks"].attrs.update({"dims": json.dumps(axes)} if axes else {})
        file["node_names"] = np.array(NODES, "S")
        file["track_names"] = [b"cock", b"hen"]
        file["edge_inds"] = [[0, 2]]
    cock, hen = kx.read(tmp_path / "a.h5")
    assert (hen.person, hen.up, hen.skeleton.bones) == ("hen", "-y", (("beak", "starboard"),))
    assert_array_equal(np.stack([cock.positions, hen.positions], axis=1), tracks)


@pytest.mark.parametrize("score", [np.nan, 0.9])
def test_only_tracks_that_a_tracker_made_are_trusted(tmp_path, score):
    tracks = np.array([[BIRD * 2, BIRD + 500]] * 6)
    tracks[3] = tracks[3, ::-1]
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["tracks"] = tracks.transpose(1, 3, 2, 0)
        file["tracking_scores"] = np.full((2, 6), score)
        file["node_names"] = np.array(NODES, "S")
        file["track_names"] = [b"track_0", b"track_1"]
    first, _ = kx.read(tmp_path / "a.h5")
    assert first.person == "track_0"
    assert_array_equal(first.positions, tracks[:, 0] if score > 0 else [BIRD * 2] * 6)


@pytest.mark.parametrize("row_for_each", ["instance", "frame", "point"])
def test_csv_has_y_down(save, row_for_each):
    names = [f"{node}.{field}" for node in NODES for field in ("x", "y", "score")]
    birds = {"cock": BIRD * 2, "hen": BIRD}

    def cells(bird, frame):
        return np.c_[birds[bird] + frame, [0.9] * 3].ravel().tolist()

    if row_for_each == "instance":
        rows = [["track", "frame_idx", "instance.score", *names]]
        rows += [[bird, frame, 1, *cells(bird, frame)] for frame in range(3) for bird in birds]
    elif row_for_each == "frame":
        rows = [["frame_idx", *(f"inst{at}.{name}" for at in (0, 1) for name in ("track", "score", *names))]]
        orders = [("cock", "hen"), ("hen", "cock"), ("cock", "hen")]
        rows += [[at, *(x for bird in orders[at] for x in (bird, 1, *cells(bird, at)))] for at in range(3)]
    else:
        rows = [["frame_idx", "node", "x", "y", "track", "track_score", "instance_score", "score"]]
        for frame, bird in ((frame, bird) for frame in range(3) for bird in birds):
            rows += [[frame, node, *birds[bird][at] + frame, bird, 0, 1, 0.9] for at, node in enumerate(NODES)]
    cock, hen = kx.read(save("a.csv", rows))
    assert (cock.person, hen.person, hen.up, hen.skeleton.joints) == ("cock", "hen", "-y", tuple(NODES))
    assert_array_equal(hen.positions, [BIRD + frame for frame in range(3)])


def test_real_slp_and_its_export(samples):
    (own,) = kx.read(samples / "sleap/deepof.slp")
    (exported,) = kx.read(samples / "sleap/deepof.analysis.h5")
    with h5py.File(samples / "sleap/deepof.analysis.h5") as file:
        expected = file["tracks"][0].T.astype(np.float32)
    assert_array_equal(own.positions, expected)
    assert_array_equal(exported.positions, expected)
    assert own.skeleton == exported.skeleton
    assert (len(own.skeleton.bones), own.skeleton.heading) == (13, ("tail_base", "nose"))


@pytest.mark.parametrize("first", [1, 216_000])
def test_frames_keep_their_place_in_the_video_however_late_the_first_is(save, first):
    rows = [["track", "frame_idx", "instance.score", *(f"{node}.{axis}" for node in NODES for axis in "xy")]]
    rows += [["hen", first + frame, 1, *(BIRD + frame).ravel()] for frame in range(3)]
    (hen,) = kx.read(save("a.csv", rows), fps=30)
    assert_array_equal(hen.times, (first + np.arange(3)) / 30)
