"""Truncated and scrambled files give a recording or a KinelexError, and nothing else."""

import io
import json
import os
import random
import re
import warnings

import numpy as np
import pytest

import kinelex as kx
from kinelex.io import is_recording
from kinelex.io.diagnostics import diagnostics

TRIALS = int(os.environ.get("KINELEX_FUZZ_TRIALS", "40"))
TOKEN = re.compile(rb'"[^"\n]*"|[\w.+-]+')
ODD_TOKENS = b'| |0|-1|1e999|nan|NaN|null|true|[]|{}|[[]]|[1]|"x"|""|x|\xff|\0|"|\n|,|1e-320|1e38'.split(b"|")
ODD_TOKENS.append(b"9" * 20)


def numbers(count, separator=" "):
    return separator.join(str(round(0.2 + at * 7 % 13 / 20, 2)) for at in range(count))


def rows(count, row):
    return "".join(f"{row(number)}\n" for number in range(count))


def archived(save, **arrays):
    save(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


POINTS = [{"id": at, "x": 0.1 * at, "y": 0.5, "visibility": 1} for at in range(3)]
BODY = {"body_id": 1, "joint_positions": [[1, 2, 3], [4, 5, 6]]}
INSTANCE = {"keypoints": [[1, 2], [30, 40]], "keypoint_scores": [1, 1], "track_id": 1}
META = {"dataset_name": "own", "keypoint_id2name": {"0": "nose", "1": "neck"}}
FILES = {
    "own.csv": "time,person,a_x,a_y,b_x,b_y,axes\n" + rows(6, lambda n: f"0.{n // 2},{n % 2},1,2,30,4{n},y down"),
    "wide.csv": "frame;t;x0;y0;v0;x1;y1;v1\n" + rows(6, lambda n: f"{n // 2};{n // 2 * 33};0,1;0,2;1;{n};0,4;1"),
    "long.csv": "frame,hand,landmark,x,y,z\n" + rows(12, lambda n: f"{n // 4},{'LR'[n // 2 % 2]},{n % 2},{n},2,3"),
    "ordered.csv": "time,x,y\n" + rows(9, lambda n: f"0.{n // 3},{n},2"),
    "bare.csv": rows(3, lambda n: f"wave,{n},{numbers(42, ',')}"),
    "tuples.csv": "frame,nose,neck\n" + rows(3, lambda n: f'{n},"(1, 2)","[3, {n}]"'),
    "kinect.csv": rows(3, lambda n: f"{n * 333333}{',1,2,3,2' * 25}"),
    "animals.csv": "scorer,s,s,s,s\nindividuals,a,a,b,b\nbodyparts,p,p,p,p\ncoords,x,y,x,y\n0,1,2,3,4\n1,1,2,3,4\n",
    "a.trc": "PathFileType\t4\nDataRate\tNumFrames\n10\t2\nFrame#\tTime\tA:m\t\t\tB:m\n\t\tX1\tY1\n"
    + rows(2, lambda n: f"{n}\t0.{n}\t" + numbers(6, "\t")),
    "a.bvh": "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 2 Xposition Zrotation\n"
    "JOINT b\n{\nOFFSET 0 1 0\nCHANNELS 1 Xrotation\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n}\n"
    "MOTION\nFrames: 2\nFrame Time: 0.1\n1 2 3\n4 5 6\n",
    "a.skeleton": "2\n0\n1\n77 0\n25\n" + f"{numbers(12)}\n" * 25,
    "action3d.txt": "1 2 3 1\n" * 40,
    "daily.txt": "2 20\n0\n40\n" + "1 2 3 1\n" * 40,
    "converted.txt": "1 1 1 2 3\n" * 20,
    "joints_s01_e01.txt": rows(3, lambda n: f"{n} {numbers(60)}"),
    "msrc.csv": rows(3, lambda n: f"{n * 33333} {numbers(80)}"),
    "yolo.txt": rows(3, lambda n: f"0 {numbers(55)} 0.9 {n % 2 + 1}"),
    "openpose.json": {"people": [{"person_id": [-1], "pose_keypoints_2d": [n, 2, 1, 30, 40, 1]} for n in (1, 50)]},
    "alphapose.json": [
        {"image_id": f"{n // 2}.jpg", "keypoints": [n * 9, 2, 1, 30, 40, 1], "idx": n % 2} for n in range(4)
    ],
    "mmpose.json": {"meta_info": META, "instance_info": [{"frame_id": n, "instances": [INSTANCE]} for n in range(2)]},
    "azure.json": {"frames": [{"timestamp_usec": n * 33333, "bodies": [BODY]} for n in range(3)]},
    "landmarks.json": {"fps": 9, "frames": [{"time": n / 9, "pose": POINTS, "left_hand": POINTS} for n in range(2)]},
    "records.json": [{"frame": n, "person": 1, **point} for n in range(2) for point in POINTS],
    "named.json": {f"frame_{n}": {"nose": [1, 2], "neck": [3, 4]} for n in range(3)},
    "a.npy": archived(np.save, arr=np.ones((3, 2, 4, 3), np.float32)),
    "a.npz": archived(np.savez_compressed, positions=np.arange(126).reshape(3, 42)[::-1] / 7, fps=30, times=[0, 1, 2]),
}


def damaged(data, choose):
    for _ in range(choose.randint(1, 3)):
        tokens, lines, at = list(TOKEN.finditer(data)), data.splitlines(True), choose.randrange(len(data) + 1)
        match choose.randrange(7):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + choose.randbytes(1) + data[at + 1 :]
            case 2:
                data = data[:at] + data[at + choose.randint(1, 30) :]
            case 3 if len(lines) > 1:
                data = b"".join(choose.choice([line] * 8 + [b"", choose.choice(lines)]) for line in lines)
            case _ if tokens:
                token = choose.choice(choose.choice([tokens, tokens[:20]]))
                data = (
                    data[: token.start()] + choose.choice([*ODD_TOKENS, choose.choice(tokens)[0]]) + data[token.end() :]
                )
    return data


@pytest.mark.parametrize("name", FILES)
def test_only_our_own_error_comes_out(tmp_path, name):
    content, path = FILES[name], tmp_path / name
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", kx.KinelexWarning)
    path.write_bytes(data)
    assert kx.read(path)[0].seen.any()
    for seed in range(TRIALS):
        path.write_bytes(damaged(data, random.Random(seed)))
        is_recording(path)
        try:
            people = kx.read(path, fps=30 if seed % 2 else None)
        except kx.KinelexError as error:
            assert name in str(error)
        else:
            list(diagnostics(people[0]))
