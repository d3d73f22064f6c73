import numpy as np
import pytest
from matplotlib.colors import to_rgba

import kinelex as kx
from kinelex.evaluation.events import StreamScores
from kinelex.plot.style import colour

HOUR = kx.Recording(np.ones((36_000, 1, 2)), kx.Skeleton(["point"]), fps=10)


def scored(truth, detected):
    return StreamScores.of(kx.Corpus([HOUR], [truth]).labelled_throughout(), [detected])


def test_an_ethogram_of_an_hour_shows_long_bouts_brief_ones_and_ignored_time():
    truth = [kx.Event("groom", 0, 1200), kx.Event("jump", 1800, 1800.2), kx.Event("ignore", 3000, 3600)]
    [outcome] = scored([*truth, kx.Event("groom", 3596, 3600)], [kx.Event("groom", 600, 1800)]).outcomes
    [ax] = kx.plot.ethogram(outcome).axes
    picture = np.asarray(ax.images[0].get_array())

    def at(row, minute):
        return tuple(picture[int((row + 0.5) / 2 * len(picture)), int(minute / 60 * picture.shape[1])])

    assert [label.get_text() for label in ax.get_yticklabels()] == ["groom", "jump"]
    assert (ax.get_xlabel(), ax.get_xlim()) == ("minutes", (0, 60))
    assert at(-0.2, 5) == pytest.approx(to_rgba(colour(0)))
    assert at(0.2, 25) == pytest.approx(to_rgba(colour(1)))
    assert at(0.2, 5)[3] == at(-0.2, 25)[3] == 0
    assert at(0.8, 30) == pytest.approx(to_rgba(colour(0), 0.6))
    assert at(0.8, 55) == pytest.approx(ax.get_legend().get_patches()[-1].get_facecolor())


def test_the_bars_are_the_true_and_the_found_time_of_the_longest_actions():
    truth = [kx.Event(f"{number:03}", 30 * number, 30 * number + number / 10) for number in range(1, 101)]
    [ax] = kx.plot.time_by_action(scored(truth, [kx.Event("100", 0, 25)])).axes
    labelled, detected = ([bar.get_width() for bar in bars] for bars in ax.containers)
    assert labelled == pytest.approx(np.arange(61, 101) / 10)
    assert detected == pytest.approx([0] * 39 + [25])
