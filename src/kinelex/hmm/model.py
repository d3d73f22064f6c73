"""The parameters of one hidden Markov model."""

from dataclasses import dataclass

from kinelex.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class HMM:
    """A hidden Markov model over discrete symbols (Rabiner, Proc. IEEE 1989). Every row sums to 1."""

    start: Floats  # (states,)
    transitions: Floats  # (states, states), from row to column
    emissions: Floats  # (states, symbols)
