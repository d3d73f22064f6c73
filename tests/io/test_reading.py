"""What holds for every format: options, clocks, missing joints, people, limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kinelex as kx
from kinelex import io
from kinelex.core.presets import PRESETS
from kinelex.io.inference.names import standard_names

pytestmark = pytest.mark.filterwarnings("ignore::kinelex.KinelexWarning")

KINECT = kx.Skeleton.named("kinect-v1")


def table(positions, skeleton=KINECT, **first):
    header = [*first, *(f"{joint}_{axis}" for joint in skeleton.joints for axis in "xyz"[: positions.shape[2]])]
    return [header, *([*(column[n] for column in first.values()), *pose.flat] for n, pose in enumerate(positions))]


def openpose(save, frames):
    for n, people in enumerate(frames):
        found = [{"pose_keypoints_2d": np.c_[pose, np.ones(len(pose))].ravel().tolist()} for pose in people]
        path = save(f"json/a_{n:04}_keypoints.json", {"people": found})
    return path.parent


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("up", ["y", "-y", "z", None])
def test_our_csv_keeps_the_preset_the_axes_and_the_people(tmp_path, body, name, up):
    skeleton, positions = kx.Skeleton.named(name), body(name)
    positions[2, 1] = np.nan
    main = kx.Recording(positions, skeleton, times=[0, 0.03, 0.07, 0.1, 0.5, 0.53], up=up, person="=ann")
    people = [main, main.between(0.05, 0.2).replace(person=7)]
    kx.write(people, tmp_path / "a.csv")
    for before, after in zip(people, kx.read(tmp_path / "a.csv"), strict=True):
        assert (after.skeleton, after.up, after.person) == (skeleton, up, before.person)
        assert_array_equal(after.positions, before.positions)
        assert_array_equal(after.times, before.times)


def test_our_csv_is_plain_and_keeps_a_users_own_names(tmp_path):
    clip = kx.Recording(np.arange(-6, 6).reshape(3, 2, 2), kx.Skeleton(["l_paw", "r_paw"]), fps=10)
    kx.write(clip, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().startswith("time,l_paw_x,l_paw_y,r_paw_x,r_paw_y\n0.0,-6.0,-5.0,")
    assert kx.read(tmp_path / "a.csv")[0].skeleton.mirror == (("l_paw", "r_paw"),)
    kx.write(clip.replace(fps=None), tmp_path / "a.csv")
    assert kx.read(tmp_path / "a.csv")[0].times is None


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_symmetric_and_in_standard_names(name):
    skeleton = kx.Skeleton.named(name)
    assert standard_names(skeleton.joints) == list(skeleton.joints)
    bones = {frozenset(map(skeleton.index, bone)) for bone in skeleton.bones}
    assert {frozenset(skeleton.mirror_order[list(bone)]) for bone in bones} == bones
    if "hand" not in name:
        assert all(map(skeleton.sources, ("hip_center", "shoulder_center", "left_wrist", "right_ankle")))


def test_sides_are_found_however_they_are_written():
    written = ["RShoulder", "LSHOULDER", "ear.L", "ear.R", "HandTipLeft", "tail", "rig:MidHip", "lumbar", "tail"]
    assert standard_names(written) == (
        "right_shoulder left_shoulder left_ear right_ear left_hand_tip tail hip_center lumbar tail_8".split()
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rat.json", '{"joints": ["b", "a"], "bones": [["a", "b"]], "mirror": [["a", "b"]], "heading": ["b", "a"]}'),
        ("rat.toml", 'joints = ["b", "a"]\nbones = [["a", "b"]]\nmirror = [["a", "b"]]\nheading = ["b", "a"]'),
    ],
)
def test_a_skeleton_file_picks_and_joins_joints(save, name, text):
    (clip,) = kx.read(save("a.csv", "A_x,A_y,wall_x,wall_y,B_x,B_y\n1,2,3,4,5,6\n"), skeleton=save(name, text))
    assert clip.skeleton == kx.Skeleton(["b", "a"], [("a", "b")], mirror=[("a", "b")], heading=("b", "a"))
    assert clip.positions.tolist() == [[[5, 6], [1, 2]]]


@pytest.mark.parametrize("text", ["[]", '{"joints": ["a"], "bone": []}', '{"joints": ["a"], "bones": 3}', '{"joints'])
def test_a_bad_skeleton_file_is_named(save, text):
    with pytest.raises(kx.KinelexError, match=r"rat\.json"):
        io.to_skeleton(save("rat.json", text))


def test_a_given_skeleton_must_fit_and_a_remembered_one_need_not(save, pixels):
    folder, options = openpose(save, pixels("coco-18")[:, None]), io.ReadOptions("body-25", fps=12)
    with pytest.raises(kx.KinelexError, match="18 joints, but the skeleton body-25 has 25"):
        io.read_file(folder, options)
    (clip,) = io.read_file(folder, remembered=options).people
    assert (clip.skeleton.name, clip.fps) == ("coco-18", 12)


@pytest.mark.parametrize("options", [{"fps": 0}, {"up": "w"}, {"image_size": 640}, {"format": "x"}, {"skeleton": 3}])
def test_bad_options(save, options):
    with pytest.raises(kx.KinelexError):
        kx.read(save("a.csv", "a_x,a_y\n1,2\n"), **options)


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280)])
def test_portrait_and_landscape_give_the_same_pixels_once_the_size_is_given(save, pixels, size):
    coco = kx.Skeleton.named("coco-17")
    path = save("a.csv", table(pixels("coco-17") / size, coco))
    with pytest.warns(kx.KinelexWarning, match="--image-size"):
        kx.read(path)
    assert_allclose(kx.read(path, image_size=size)[0].positions, pixels("coco-17"), rtol=1e-6)
    already = save("b.csv", table(pixels("coco-17"), coco))
    assert_allclose(kx.read(already, image_size=size)[0].positions, pixels("coco-17"), rtol=1e-6)


def test_the_body_shows_which_way_is_up_but_a_handstand_in_an_image_stays_one(save, body, pixels):
    with pytest.warns(kx.KinelexWarning, match="z up"):
        assert kx.read(save("a.csv", table(body("kinect-v1")[..., [0, 2, 1]])))[0].up == "z"
    lying = body("kinect-v1")[..., [0, 2, 1]] + [0, -2, 2]
    assert kx.read(save("b.csv", table(lying)))[0].up == "y"
    handstand = 1 - pixels("coco-17") / 640
    assert kx.read(save("c.csv", table(handstand, kx.Skeleton.named("coco-17"))))[0].up == "-y"


def test_a_mirrored_picture_is_flipped_back(save, pixels):
    coco, true = kx.Skeleton.named("coco-17"), pixels("coco-17")
    true[:, coco.index("left_wrist"), 1] = 40
    seen_in_mirror = ([640, 0] + true * [-1, 1])[:, coco.mirror_order] / [640, 480]
    (clip,) = kx.read(save("a.csv", table(seen_in_mirror, coco)), image_size=(640, 480), mirrored=True)
    assert_allclose(clip.positions, true, rtol=1e-5)


def test_zeros_nan_and_infinity_are_missing_but_a_centred_root_is_not(save, body):
    positions = body("kinect-v1")
    positions[0], positions[1, 5], positions[2, 6, 0], positions[3, 7, 1] = 0, 0, np.inf, np.nan
    (clip,) = kx.read(save("a.csv", table(positions)))
    assert (~clip.seen).sum(axis=1).tolist() == [20, 1, 1, 1, 0, 0]
    assert kx.read(save("b.csv", table(body("kinect-v1") - body("kinect-v1")[:, :1])))[0].seen.all()


def test_a_file_with_nobody_in_it_gives_a_plain_note(save):
    for path in (openpose(save, [[]] * 4), save("a.json", [{"frame": n, "landmarks": []} for n in range(4)])):
        with pytest.warns(kx.KinelexWarning, match="nobody is seen"):
            (clip,) = kx.read(path, skeleton="body-25", fps=30)
        assert clip.positions.shape[:2] == (4, 25)
        assert len(kx.read(path)[0]) == 4


def test_any_order_and_triple_detections_give_the_tidy_tracks(save, pixels):
    random, main = np.random.default_rng(0), pixels("body-25", 30)
    behind = main * 0.6 + np.arange(30)[:, None, None] * [12, 0]
    found = [[a, a + random.normal(0, 2, a.shape), a + 3, b] for a, b in zip(main, behind, strict=True)]
    shuffled = [random.permutation(people) for people in found]
    rows = table(np.concatenate(shuffled), kx.Skeleton.named("body-25"), time=np.arange(120) // 4 / 30)
    for path in (openpose(save, shuffled), save("a.csv", rows)):
        first, second = kx.read(path, fps=30)
        assert_allclose(first.positions, main, atol=10)
        assert_allclose(second.positions, behind, rtol=1e-6)


def test_ids_are_kept_unless_they_are_only_an_order(save, pixels):
    coco, near = kx.Skeleton.named("coco-17"), pixels("coco-17")
    poses = np.stack([near * 0.5 + 600, near], axis=1)
    columns = {"frame": np.arange(12) // 2, "track_id": [5, 9] * 6}
    assert [each.person for each in kx.read(save("a.csv", table(np.concatenate(poses), coco, **columns)))] == [9, 5]
    poses[::2] = poses[::2, ::-1].copy()
    assert_allclose(kx.read(save("a.csv", table(np.concatenate(poses), coco, **columns)))[0].positions, near)


def test_thousands_of_passers_by_take_no_more_room_than_their_poses(save):
    rows = [[n, n // 5, 1, 2, 30, 40] for n in range(5000)]
    people = kx.read(save("a.csv", [["frame", "person", "a_x", "a_y", "b_x", "b_y"], *rows]))
    assert len(people) == 1000
    assert sum(map(len, people)) < 10_000


def test_what_is_a_recording(save, tmp_path, pixels):
    folder = openpose(save, pixels("body-25")[:, None])
    recordings = [folder, save("a.csv", "a_x,a_y\n1,2"), save("empty.csv", ""), save("b.bvh", "damaged")]
    recordings += [save(f"c{suffix}", "damaged") for suffix in (".h5", ".hdf", ".HDF5", ".slp")]
    others = [
        tmp_path,
        save("labels.csv", "file,label,start,end\na.csv,wave,1,2"),
        save("README.txt", "Recorded on Monday, 3 takes"),
        save("skeleton.json", {"joints": ["a", "b"]}),
        save("model.klx", "PK"),
        save("._a.csv", "\0"),
    ]
    assert [path for path in recordings + others if io.is_recording(path)] == recordings


def test_all_bad_files_are_named_in_one_go(save, tmp_path):
    paths = [save(f"{n}.csv", "a_x,a_y\n1," + ("two" if n in (3, 17) else "2")) for n in range(20)]
    with pytest.raises(kx.KinelexError, match=r"3 of 21 files.*\n.*3.csv, line 2.*\n.*17.csv, line 2.*\n.*absent"):
        io.read_many([*paths, tmp_path / "absent.csv"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", ",".join(f"p{n}_x,p{n}_y" for n in range(2001)), "2,001 joints"),
        ("a.csv", "a," * 30_000, "20,000 columns"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.json", '{"a":' * 40 + '{"x": 1}' + "}" * 40, "nested"),
        ("a.bvh", "ROOT a\n" * 3000, "2,000 joints"),
        ("a.skeleton", "999999999\n0\n", "cut short"),
        ("a.csv", "frame,a_x,a_y\n" + "0,1,2\n" * 300, "256 bodies"),
    ],
    ids=lambda value: value[:12],
)
def test_limits(save, name, text, message):
    with pytest.raises(kx.KinelexError, match=message):
        kx.read(save(name, text))


def test_a_huge_file_is_refused_unread(save, monkeypatch):
    monkeypatch.setattr("kinelex.io.text.MAX_FILE_BYTES", 5)
    with pytest.raises(kx.KinelexError, match="the limit for one file"):
        kx.read(save("a.csv", "a_x,a_y\n1,2\n"))
