"""The recogniser on several bodies: what happens between them counts, and their order does not."""

import numpy as np
import pytest

import kinelex as kx
from kinelex.core.group import Group
from kinelex.core.skeleton import mirror_image

pytestmark = pytest.mark.filterwarnings("ignore:The model uses joints that are never seen")

MOUSE = kx.Skeleton(["nose", "neck", "back", "tail_base"], heading=("tail_base", "neck"))
HAND = kx.Skeleton(["wrist", "thumb", "index", "pinky"], [("wrist", "thumb"), ("wrist", "index"), ("wrist", "pinky")])
FRAMES = 30

# In each, one mouse runs straight ahead and another sits: where it sits, and which way it points.
MEETINGS = {"meet": (9, -1), "follow": (9, 1), "leave": (-5, 1)}


def mice(action, bodies, random, absent=0):
    """Seen from above, at any heading. The other mice sit farther off, and the last `absent` of them are never seen."""
    body = np.array([1.5, 0.5, -0.5, -1.5], complex)
    place, heading = MEETINGS[action]
    paths = np.empty((bodies, FRAMES, 4), complex)
    paths[0] = body + np.linspace(0, 5, FRAMES)[:, None]
    paths[1] = place + heading * body
    for other in range(2, bodies):
        paths[other] = 25 * np.exp(1j * random.uniform(0, 7)) + body * np.exp(1j * random.uniform(0, 7))
    paths *= np.exp(1j * random.uniform(0, 7))
    positions = np.stack([paths.real, paths.imag], axis=-1) + random.normal(0, 0.05, (*paths.shape, 2))
    positions[bodies - absent :] = np.nan
    return kx.together([kx.Recording(each, MOUSE, fps=30, up=None) for each in random.permutation(positions)])


def taught_mice(bodies, random, estimator=kx.Recognizer):
    actions = list(MEETINGS) * 8
    return estimator().fit([mice(action, bodies, random) for action in actions], actions)


@pytest.mark.parametrize(("bodies", "absent"), [(2, 0), (3, 0), (5, 0), (3, 1), (5, 2)])
def test_distance_and_facing_between_animals_count(bodies, absent):
    random = np.random.default_rng(0)
    model = taught_mice(bodies, random)
    actions = list(MEETINGS) * 5
    assert model.predict([mice(action, bodies, random, absent) for action in actions]).tolist() == actions


def test_it_does_not_matter_which_body_is_on_the_left():
    random = np.random.default_rng(0)
    model = taught_mice(3, random)
    clip = mice("meet", 3, random)
    turned = clip.replace(positions=-clip.positions)
    np.testing.assert_allclose(model.predict_proba([turned]), model.predict_proba([clip]), atol=1e-4)
    assert model.familiarity([turned]) == pytest.approx(model.familiarity([clip]), abs=1e-3)


def test_being_alone_can_be_taught():
    random = np.random.default_rng(0)

    def clips():
        return [mice("meet", 2, random, absent) for absent in (0, 1) * 4]

    labels = ["meet", "run alone"] * 4
    assert kx.Recognizer().fit(clips(), labels).predict(clips()).tolist() == labels


def hands(action, random):
    """A left and a right hand, of which both rise, both come together, or the right one rises with the left unseen."""
    right = np.array([[0, 0, 0], [-0.7, 0.6, 0], [-0.2, 1, 0], [0.4, 0.9, 0]]) + np.array([2, 0, 0])
    way = [-1.5, 0, 0] if action == "clap" else [0, 2, 0]
    right = right + np.sin(np.linspace(0, np.pi, FRAMES))[:, None, None] * way
    left = right * [-1, 1, 1] * (np.nan if action == "raise one" else 1)
    positions = np.hstack([left, right]) + random.normal(0, 0.03, (FRAMES, 8, 3))
    return kx.Recording(positions, Group(HAND, 2, sided=True), fps=30)


@pytest.mark.parametrize("mirror", [True, False])
def test_one_hand_differs_from_two_and_counts_on_the_other_side_if_mirrored(mirror):
    random = np.random.default_rng(0)
    actions = ["clap", "raise both", "raise one"] * 3
    model = kx.Recognizer(mirror=mirror).fit([hands(action, random) for action in actions], actions)
    assert [model.recognize(hands(action, random)).label for action in actions] == actions
    right = hands("raise one", random)
    left = right.replace(positions=mirror_image(right.positions, right.skeleton.mirror_order))
    assert (model.recognize(left).label == "raise one") == mirror


@pytest.mark.parametrize("estimator", [kx.DAMClassifier, kx.StatsCalculusClassifier])
def test_the_papers_methods_take_groups(estimator):
    random = np.random.default_rng(0)
    probabilities = taught_mice(3, random, estimator).predict_proba([mice("meet", 3, random, each) for each in (0, 1)])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
