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
