"""Bringing an old model file's document up to date.

A migration is a pure function from one version's document to the next. It imports nothing of the models: what the old
code had as constants it writes into the document, so an old model is a special case of a new one in its data.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Document = dict[str, Any]


def migrated(document: Document) -> Document:
    while document["version"] in MIGRATIONS:
        document = MIGRATIONS[document["version"]](document)
    return document


def from_format_1(document: Document) -> Document:
    """Format 1 held each object as its class name and its attributes, of which the fitted ones end in "_"."""
    estimator = _unwrapped(document["model"])
    defaults = {"skeleton": None, "fps": None, "up": "auto", "image_size": None, "mirrored": False, "format": None}
    return {
        "version": 2,
        "estimator": _setting(estimator),
        "read_options": _kept(estimator.get("read_options_", defaults)) | {"people": None},
        "model": _model(estimator),
    }


MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: from_format_1}

_STEPS = {
    "CartesianDescriptor": ["cartesian"],
    "AngularDescriptor": ["angles"],
    "MixedDescriptor": ["cartesian", "angles"],
    "CentroDescriptor": ["centro"],
    "RelaCentroDescriptor": ["centro", "cartesian"],
    "RelaCentroDCTDescriptor": ["centro", "cartesian", "dct"],
    "RelaCentroDCTAMDFDescriptor": ["centro", "cartesian", "dct", "amdf"],
}


def _unwrapped(value: Any) -> Any:
    """Objects as their attributes and a "class", tuples as lists, and dicts as format 2 has them."""
    match value:
        case {"kind": kind, "state": state}:
            return {"class": kind} | {name: _unwrapped(item) for name, item in state.items()}
        case {"dict": pairs}:
            return {"by_label": _unwrapped(pairs)}
        case {"tuple": items} | list(items):
            return [_unwrapped(item) for item in items]
        case np.ndarray(ndim=0):
            return value.item()
    return value


def _kept(old: Any) -> Any:
    """An object whose attributes are its keys in format 2."""
    return {name: _kept(item) for name, item in old.items() if name != "class"} if isinstance(old, dict) else old


def _picked(old: Document, names: str) -> Document:
    return {name.removesuffix("_"): _kept(old[name]) for name in names.split()}


def _setting(old: Any) -> Any:
    if not (isinstance(old, dict) and "class" in old):
        return old
    names = [name for name in old if name != "class" and not name.endswith("_")]
    added = _detector_settings(old) if old["class"] == "Detector" else {}
    return {"name": old["class"], "settings": {name: _setting(old[name]) for name in names} | added}


def _detector_settings(old: Document) -> Document:
    """Format 1 took a lookahead below 0.3 for 0.3."""
    return {"lookahead": max(old["lookahead"], 0.3), "only": None, "kinds": "auto"}


def _model(old: Document) -> Document:
    match old["class"]:
        case "Recognizer":
            return {"kind": "recognizer", **_for_clips(old), **_recognizer(old)}
        case "Detector":
            return {"kind": "detector", **_for_streams(old), **_detector(old)}
        case "WindowDetector":
            return {"kind": "windows", **_for_streams(old), **_windows(old)}
        case "DAMClassifier":
            return {"kind": "dam", **_for_clips(old), **_dam(old)}
        case "DAMTransformer":
            return {"kind": "dam-vocabulary", **_vocabulary(old)}
        case "StatsCalculusClassifier":
            return {"kind": "stats-calculus", **_for_clips(old), **_stats_calculus(old)}
        case "StatsCalculusDetector":
            return {"kind": "stats-calculus-detector", **_for_streams(old), **_stats_calculus_detector(old)}
    return {"kind": "stats-calculus-descriptor", **_descriptor(old)}


def _layout(old: Document) -> Document:
    return {**_kept(old["layout_"]), "longest_gap": 1.0, "flicker": 0.25, "absence": 2.0, "glitch": np.inf}


def _for_clips(old: Document) -> Document:
    return {"layout": _layout(old), "labels": old["classes_"]}


def _for_streams(old: Document) -> Document:
    return {**_for_clips(old), "recognizer": _model(old["recognizer_"]), "rate": old["rate_"]}


def _normalisation(old: Document) -> Document:
    return {"proportions": old["proportions_"], "size_memory": 2.0, "facing_memory": 1.0, "glitch": 3.0}


def _recognizer(old: Document) -> Document:
    signature = old["signature_"]
    body = signature["body"]
    confidence = old["confidence_"]
    any_shape = np.zeros((len(old["classes_"]), len(body["spans"])), np.float32)
    return {
        "signature": {
            "anatomy": {
                **_picked(body, "links limbs lengths spans facing mirror"),
                "resting": body["rest"],
                "bodies": 1,
                "interchangeable": 1,
            },
            **_picked(signature, "centre axes"),
            "prototypes": signature["moments"],
            "constants": {
                "fine_frames": 40,
                "effort_share": 0.6,
                "short_bone": 0.2,
                "touching": 0.5,
                "slow_clip": 0.04,
                "resting_weight": 1.1,
                "active_weight": 3.6,
                "span_weight": 8.0,
                "flattening": 0.6,
                "inverse_temperature": 5.0,
                "faint": 4.0,
                "prototype_weight": 0.6,
                "lead": 1.0,
                "velocity_weight": 1.0,
                "speed_weight": 0.0,
                "lasting_posture": 1.0,
            },
        },
        "background": {
            "axes": np.empty((0, old["readout_"]["weights"].shape[1] // 2), np.float32),
            "movements": np.empty((0, 0), np.float32),
        },
        "readout": old["readout_"]["weights"],
        "mirrored": old["readout_"]["mirrored"],
        "calibration": {
            "inverse_temperature": confidence["sharpness"],
            "threshold": confidence["threshold"],
            "wary_threshold": confidence["threshold"],
            "least_amplitude": confidence["least_sway"],
            "usual_shapes": any_shape,
            "strictness": any_shape,
            "likeness_weight": 0.0,
            "rivalry": 0.4,
            "by_score": 1.0,
            "by_background": 0.0,
            "shape_tolerance": 0.0,
            "by_shape": 0.0,
            "veto": 1.0,
        },
    }


def _detector(old: Document) -> Document:
    network = old["network_"]
    return {
        **_picked(old, "lag_ shares_ durations_ sensitivity"),
        "lookahead": _detector_settings(old)["lookahead"],
        "states": old["held_"],
        "exhaustive": False,
        "checked": np.ones_like(old["held_"]),
        "normalisation": _normalisation(old),
        "features": {**_kept(old["descriptor_"]), "slow": 0.03, "extreme": 5.0},
        "network": {
            "input_weights": network["inlet"],
            "gate_weights": network["gates"],
            "mixing_weights": network["mixes"],
            "output_weights": network["outlet"],
        },
        "form": _no_form(len(old["classes_"]), len(old["layout_"]["skeleton"]["joints"])),
        "swinging": np.zeros_like(old["held_"]),
        "familiar": np.full(len(old["classes_"]), old["threshold_"]),
        "only": None,
        "swing": {
            "smoothing": 0.08,
            "centre_memory": 1.0,
            "direction_memory": 2.0,
            "amplitude_memory": 8.0,
            "least_amplitude": 0.05,
            "extreme": 1.5,
            "guidance": 6.0,
            "outer_depth": 0.3,
        },
        "search": {
            "entry": 5.0,
            "state_entry": 20.0,
            "state_exit": 5.0,
            "brief": 1.0,
            "change": 4.0,
            "leaning": 1.5,
            "rarity": 0.45,
            "early": 0.5,
            "late": 1.5,
            "floor": 1e-3,
            "haste": 2.0,
            "unusual": 1.0,
            "most_unusual": 6.0,
            "swing_haste": 1.5,
            "reversal": 9.0,
            "least_return": 1.0,
            "shortfall": 2.0,
            "slack": 2,
            "memory": 512,
            "patience": 0.3,
        },
        "verdict": {
            "doubt": 0.2,
            "by_familiarity": 3.0,
            "by_belief": 1.5,
            "usual_belief": 0.8,
            "wariness": 0.0,
            "evidence": 1.0,
            "shown": 0.4,
            "long": 1.5,
            "still": 0.3,
            "expected": 1000.0,
            "borrowed": 3.0,
            "by_expectation": 2.0,
        },
    }


def _no_form(classes: int, joints: int) -> Document:
    """Format 1 kept nothing of how the examples were done, so nothing has any weight."""
    no_pairs = np.empty((0, 2), np.int64)
    no_reaches = np.zeros((classes, 2 * joints))
    no_courses = np.zeros((classes, 0, 1, 0), np.float32)
    return {
        "cleaning": {
            "links": no_pairs,
            "proportions": np.empty(0, np.float32),
            "longest_glitch": 0,
            "abrupt": 4.0,
            "least_seen": 0.65,
            "size_quantile": 0.8,
        },
        "mirrored": np.zeros(classes, bool),
        "reaches": {
            "usual": no_reaches,
            "weights": no_reaches,
            "twins": no_reaches.astype(np.int64),
            "root": 0,
            "memory": 512,
            "least_weight": 0.15,
        },
        "courses": {
            "pairs": no_pairs,
            "usual": no_courses,
            "precision": no_courses,
            "weights": np.zeros((classes, 0, 1, 1), np.float32),
            "effort_share": 0.6,
            "halfway": 3.0,
        },
        "bends": {"corners": np.empty((0, 3), np.int64), "bounds": np.empty((classes, 0, 2, 2))},
    }


def _windows(old: Document) -> Document:
    return {
        **_picked(old, "lengths_ durations_ least_spreads_ threshold_ stride sensitivity lookahead"),
        "normalisation": _normalisation(old),
        "classifier": _model(old["classifier_"]),
        "still": 0.08,
        "fresh": 0.75,
    }


def _vocabulary(old: Document) -> Document:
    names = "frames window smoothing power softness levels rotation_invariant direction_invariant axes_ centres_"
    return {"layout": _layout(old), **_picked(old, names), "cutoff": 5.0}


def _dam(old: Document) -> Document:
    return {
        **_picked(old, "posteriors_ most_error_ least_reach_ most_reach_"),
        "vocabulary": _vocabulary(old),
        "specialists": [_model(each) for each in old["specialists_"]],
    }


def _descriptor(old: Document) -> Document:
    kept = _picked(old, "smoothing face_forward dct_order angles_ lengths_ resting_")
    return {"layout": _layout(old), "steps": _STEPS[old["class"]], **kept}


def _hmms(old: Document) -> Document:
    return {
        "codebook": {"descriptor": _descriptor(old["descriptor_"]), **_picked(old, "projection_ centres_")},
        "hmms": [_kept(each) for each in old["models_"]],
        "ranges": _kept(old["ranges_"]),
    }


def _stats_calculus(old: Document) -> Document:
    return {
        **_hmms(old),
        **_picked(old, "rate fps_"),
        "summed": old["scoring"] == "forward",
        "independent_frames": 4.0,
        "usable_share": 0.5,
    }


def _stats_calculus_detector(old: Document) -> Document:
    symbols = len(old["centres_"])
    uniform = {"start": np.ones(1), "transitions": np.ones((1, 1)), "emissions": np.full((1, symbols), 0.1 / symbols)}
    return {
        **_hmms(old),
        **_picked(old, "lag penalty window"),
        "background": _kept(old["background_"]) or uniform,
        "memory": 2.0,
        "glitch": 10.0,
        "blank_cost": 1.0,
        "patience": 64,
        "longest_checked": 450,
    }
