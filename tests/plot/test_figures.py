import io
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

import kinelex as kx
from kinelex.evaluation import Experiment, Measurement, Predictions, Results
from kinelex.evaluation.results import Run


def predictions_of(labels):
    classes = np.sort(labels)
    return Predictions(classes, np.arange(len(classes)), np.eye(len(classes)), classes.tolist())


def lettering(figure):
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return {"".join(each.itertext()).strip() for each in ElementTree.fromstring(svg.getvalue()).iterfind(".//{*}text")}


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", ["confusion_matrix", "probability_matrix", "accuracy_by_subject", "timeline"])
def test_labels_stay_text(name, awkward):
    tracks = {"$a^$": [kx.Event(label, index, index + 1) for index, label in enumerate(awkward)]}
    assert lettering(getattr(kx.plot, name)(tracks if name == "timeline" else predictions_of(awkward))) >= set(awkward)


def test_a_letter_that_the_usual_font_lacks_comes_from_another():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        figure = kx.plot.confusion_matrix(predictions_of(["\N{HIRAGANA LETTER NO}", "wave"]))  # in Matplotlib's STIX
        figure.savefig(io.BytesIO(), format="png")
    assert len(figure.axes[0].get_yticklabels()[0].get_fontfamily()) == 2


def test_rows_are_the_truth_and_columns_the_answers():
    predictions = Predictions(np.array(["a", "b"]), np.array([0, 0, 1]), np.array([[1, 0], [0, 1], [0, 1]]), [None] * 3)
    figure = Figure()
    assert kx.plot.confusion_matrix(predictions, figure.subplots()) is figure
    assert figure.axes[0].images[0].get_array().tolist() == [[0.5, 0.5], [0, 1]]
    assert {text.get_position() for text in figure.axes[0].texts} == {(0, 0), (1, 0), (1, 1)}
    with pytest.raises(kx.KinelexError, match="subjects of these clips are not known"):
        kx.plot.accuracy_by_subject(predictions)


def test_sixty_long_labels_have_names_numbers_colours_and_a_key():
    labels = [f"standing exercise number {number} done slowly with both arms" for number in range(60)]
    [ax] = kx.plot.confusion_matrix(predictions_of(labels)).axes
    assert len({label.get_text() for label in ax.get_yticklabels()}) == len(ax.texts) == 60
    assert ax.images[0].colorbar
    [ax] = kx.plot.timeline({"labelled": [kx.Event(label, 0, 1) for label in labels]}).axes
    assert len({patch.get_facecolor() for patch in ax.get_legend().get_patches()}) == 60


def test_many_classes_do_not_crowd_the_matrix():
    [ax] = kx.plot.confusion_matrix(predictions_of([f"action {number}" for number in range(500)])).axes
    assert len(ax.get_xticks()) <= 120
    assert not ax.texts


def test_a_sweep_has_a_line_for_each_second_setting():
    cells = [Experiment("", None, None, [], cell={"W": w, "K": k}) for w in (1, 3) for k in (100, 400)]
    runs = {each: [Run(None, Measurement({"accuracy %": each.cell["W"] + each.cell["K"]}))] for each in cells}
    [ax] = kx.plot.sweep(Results(cells, runs)).axes
    assert {line.get_label(): list(line.get_ydata()) for line in ax.lines} == {
        "K = 100": [101, 103],
        "K = 400": [401, 403],
    }
    assert ax.get_xlabel() == "W"
