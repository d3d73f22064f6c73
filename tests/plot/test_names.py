from hypothesis import given
from hypothesis import strategies as st

from kinelex.plot.names import short_names

LONG = "standing on the balance board, {} arm raised above the head, slowly"


def test_a_long_label_keeps_its_ends_unless_it_differs_in_the_middle():
    labels = ["wave", "a long way to say that somebody waves", LONG.format("left"), LONG.format("right")]
    assert list(short_names(labels).values()) == [
        "wave",
        "a long way to…somebody waves",
        "standing…left…",
        "standing…right…",
    ]


@given(st.sets(st.tuples(*[st.text("ab \n", max_size=3)] * 3), max_size=12))
def test_no_two_labels_get_one_name(insertions):
    labels = {"x" * 20 + ("y" * 20).join(parts) + "z" * 20 for parts in insertions}
    names = set(short_names(labels).values())
    assert len(names) == len(labels)
    assert all(len(name) <= 33 and name.isprintable() for name in names)


def test_labels_that_differ_in_two_places_keep_both():
    pattern = "Physiotherapy protocol week {} variant {} performed slowly with the trainer"
    labels = [pattern.format(action, variant) for action in ("forward kick", "forward punch") for variant in (0, 1)]
    assert list(short_names(labels).values()) == [
        f"Physioth…{words}…" for words in ("kick 0", "kick 1", "punch 0", "punch 1")
    ]


def test_labels_that_are_still_alike_get_the_word_that_differs():
    actions = [f"sideways leaning {word} with a turn at the end" for word in ("kick", "punch")]
    names = list(short_names(map(LONG.format, [*actions, "other"])).values())
    assert [name.rpartition(" ")[2] for name in names[:2]] == ["(kick)", "(punch)"]


def test_joiners_are_part_of_the_spelling():
    labels = ["a\u200cb", "👨\u200d👩\u200d👧"]
    assert list(short_names(labels).values()) == labels
