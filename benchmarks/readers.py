"""Reading files: a wide CSV beside Polars' bare parse, and every reader from one hour to ten."""

import json
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ezc3d
import numpy as np
import polars as pl

import kinelex as kx
from benchmarks.harness import Case, measure, python
from benchmarks.inputs import synthetic_clips

FPS = 10  # for the growth cases: ten hours are 360,000 frames, and as many files for OpenPose and YOLO
SLACK = 1.3  # how far time and memory may exceed a straight line
READ = "import sys, warnings, kinelex; warnings.simplefilter('ignore'); kinelex.read(sys.argv[1], fps=10)"
POSES = np.random.default_rng(0).uniform(0.2, 0.8, (1, 33, 3)) + np.random.default_rng(1).normal(0, 0.003, (50, 33, 3))
POSES = POSES.round(5)


def cases(setting):
    with TemporaryDirectory() as folder:
        yield from wide_tables(Path(folder), setting)
    for name, write in WRITERS.items():
        if setting.picks(f"Read {name}"):
            with TemporaryDirectory() as folder:
                yield growth(name, write, Path(folder), setting)


def wide_tables(folder, setting):
    clip = synthetic_clips(1, joints=33, frames=1000).recordings[0]
    for size, seconds in (("one minute", 60), ("one hour", setting.size(3600, quick=120))):
        positions = np.resize(clip.positions, (30 * seconds, 33, 3))
        kx.write(clip.replace(positions=positions, fps=30), own := folder / f"own {seconds}.csv")
        yield beside_polars("Read Kinelex's CSV", f"{size}, 33 joints", own)
        values = np.random.default_rng(0).random((30 * seconds, 33 * 4))
        values[::20] = np.nan
        names = [f"landmark_{joint}_{field}" for joint in range(33) for field in ("x", "y", "z", "visibility")]
        frame = pl.DataFrame(values, names, nan_to_null=True).fill_nan(None).with_row_index("frame")
        frame.write_csv(saved := folder / f"mediapipe {seconds}.csv")
        yield beside_polars("Read a MediaPipe CSV", f"{size}, 33 joints with visibility", saved)


def beside_polars(feature, size, path):
    ours = partial(kx.read, path)
    theirs = partial(pl.read_csv, path)
    return Case(feature, "python", size, ours, "polars.read_csv", theirs, target=round(1 / 1.5, 3))


def growth(name, write, folder, setting):
    """Ten hours in a fresh process, against the straight line through a few frames and one hour."""
    hour = setting.size(3600 * FPS, quick=100)

    def job(frames):
        (folder / str(frames)).mkdir()
        return python("-c", READ, write(folder / str(frames), frames))

    # The line multiplies the noise of these two by ten, so they are repeated.
    start, one = (measure(Case(name, "python", "", job(count), "", 1.0), setting.quick) for count in (20, hour))
    seconds = start.seconds + 10 * max(one.seconds - start.seconds, 0)
    megabytes = start.megabytes + 10 * max(one.megabytes - start.megabytes, 0)
    return Case(
        f"Read {name}",
        "python",
        f"ten hours at {FPS} fps",
        job(10 * hour),
        "ten times one hour",
        seconds,
        target=round(1 / SLACK, 2),
        once=True,
        most_megabytes=SLACK * megabytes,
        remark=lambda: f"one hour: {one.seconds:.2f} s, {one.megabytes:.0f} MB",
    )


def text(name, frame, head="", between="", tail=""):
    """A writer of one file. `frame` gives the text of a pose, in which # stands for the frame's number."""

    def write(folder, frames):
        texts = [frame(pose) for pose in POSES]
        with (folder / name).open("w", encoding="utf-8") as file:
            file.write(head.replace("COUNT", str(frames)))
            for number in range(frames):
                file.write(between * bool(number) + texts[number % len(texts)].replace("#", str(number)))
            file.write(tail)
        return folder / name

    return write


def files(suffix, frame):
    def write(folder, frames):
        texts = [frame(pose) for pose in POSES]
        for number in range(frames):
            (folder / f"video_{number}{suffix}").write_text(texts[number % len(texts)], encoding="utf-8")
        return folder

    return write


def cells(values, separator=","):
    return separator.join(map(str, np.ravel(values)))


def rated(points):
    return np.c_[points, np.ones(len(points))]


def pair(pose):
    """Two people in pixels with confidences, whom only tracking tells apart."""
    return [rated((pose[:17, :2] * 300 + shift).round(2)) for shift in (0, 600)]


def listed(name, frame, head="[", tail="]"):
    return text(name, lambda pose: json.dumps(frame(pose)).replace('"#"', "#"), head, ",", tail)


def write_array(folder, frames):
    np.save(folder / "take.npy", np.resize(POSES.astype(np.float32), (frames, 33, 3)))
    return folder / "take.npy"


def write_c3d(folder, frames):
    file = ezc3d.c3d()
    file["parameters"]["POINT"]["RATE"]["value"] = [FPS]
    file["parameters"]["POINT"]["LABELS"]["value"] = [f"m{number}" for number in range(8)]
    file["data"]["points"] = np.resize(np.c_[POSES[0, :8], np.ones(8)], (frames, 8, 4)).T.copy()
    file.write(str(folder / "take.c3d"))
    return folder / "take.c3d"


WIDE = "frame," + ",".join(f"{axis}{joint}" for joint in range(33) for axis in "xyz") + "\n"
TRC = "PathFileType\t4\nDataRate\n10\nFrame#\tTime\t" + "\t\t\t".join(f"m{at}" for at in range(33)) + "\n\t\tX1\n"
PARTS = cells(np.repeat([f"p{at}" for at in range(33)], 3))
DLC = f"scorer{',a' * 99}\nbodyparts,{PARTS}\ncoords{',x,y,likelihood' * 33}\n"
BVH_JOINT = "{} j{}\n{{\nOFFSET 0 1 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n"
BVH = "".join(BVH_JOINT.format("JOINT" if at else "ROOT", at) for at in range(33)) + "}\n" * 33

WRITERS = {
    "a wide table": text("take.csv", lambda pose: f"#,{cells(pose)}\n", WIDE),
    "an untidy table": text(
        "take.csv", lambda pose: f"# ; {cells(pose, ' ; ').replace('.', ',')}\n", WIDE.replace(",", ";")
    ),
    "a long table": text(
        "take.csv", lambda pose: "".join(f"#,{at},{cells(pose[at])}\n" for at in range(21)), "frame,landmark,x,y,z\n"
    ),
    "a table of tuples": text(
        "take.csv",
        lambda pose: ",".join(f'"({cells(point)})"' for point in pose) + "\n",
        ",".join(f"landmark_{at}" for at in range(33)) + "\n",
    ),
    "a table without a header": text("take.csv", lambda pose: f"{cells(pose)}\n"),
    "Kinect v2": text("take.csv", lambda pose: f"#,{cells(rated(pose[:25]))}\n"),
    "MSR Action3D": text("take.txt", lambda pose: "".join(f"{cells(point, ' ')} 1\n" for point in pose[:20])),
    "DeepLabCut": text("take.csv", lambda pose: f"#,{cells(pose)}\n", DLC),
    "TRC": text("take.trc", lambda pose: "#\t#e-1\t" + cells(pose, "\t") + "\n", TRC),
    "BVH": text(
        "take.bvh", lambda pose: cells(pose, " ") + "\n", f"HIERARCHY\n{BVH}MOTION\nFrames: COUNT\nFrame Time: 0.1\n"
    ),
    "NTU": text(
        "take.skeleton",
        lambda pose: "1\n7 0\n25\n" + "".join(f"{cells(point, ' ')}{' 2' * 9}\n" for point in pose[:25]),
        "COUNT\n",
    ),
    "NumPy": write_array,
    "C3D": write_c3d,
    "MediaPipe JSON": listed(
        "take.json", lambda pose: {"frame": "#", "landmarks": [dict(zip("xyz", each, strict=True)) for each in pose]}
    ),
    "AlphaPose": text(
        "take.json",
        lambda pose: ",".join(json.dumps({"image_id": "#.jpg", "keypoints": [*each.flat]}) for each in pair(pose)),
        "[",
        ",",
        "]",
    ),
    "MMPose": listed(
        "take.json",
        lambda pose: {"frame_id": "#", "instances": [{"keypoints": each[:, :2].tolist()} for each in pair(pose)]},
    ),
    "Azure Kinect": listed(
        "take.json",
        lambda pose: {"bodies": [{"body_id": 1, "joint_positions": (pose[:32] * 1000).round(2).tolist()}]},
        '{"frames": [',
        "]}",
    ),
    "OpenPose": files(
        ".json", lambda pose: json.dumps({"people": [{"pose_keypoints_2d": [*each.flat]} for each in pair(pose)]})
    ),
    "YOLO-pose": files(".txt", lambda pose: f"0 0.5 0.5 0.5 0.5 {cells(rated(pose[:17, :2]), ' ')}\n"),
}
