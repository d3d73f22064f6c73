"""The library's own parser is the oracle."""

from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st
from websockets.frames import DATA_OPCODES, Frame, Opcode
from websockets.protocol import OPEN
from websockets.server import ServerProtocol

from kinelex.live.messages import MAX_MESSAGE_BYTES
from kinelex.live.transports.framing import MessageReader


def frame(opcode, length, fin=True, mask=True):
    return Frame(opcode, (b"abcdefg" * (length // 7 + 1))[:length], fin).serialize(mask=mask)


LENGTHS = st.sampled_from([0, 1, 125, 126, 1400, 2**16 - 1, 2**16, MAX_MESSAGE_BYTES])
MESSAGES = st.builds(frame, st.sampled_from([Opcode.TEXT, Opcode.BINARY]), LENGTHS)
PING = frame(Opcode.PING, 3)
OTHERS = st.sampled_from(
    [
        PING,
        frame(Opcode.TEXT, 0, fin=False) + PING + frame(Opcode.CONT, 200, fin=False) + frame(Opcode.CONT, 5),
        frame(Opcode.TEXT, 0, fin=False),
        frame(Opcode.CONT, 5),
        frame(Opcode.CLOSE, 0),
        frame(Opcode.TEXT, 5, mask=False),
        frame(Opcode.TEXT, MAX_MESSAGE_BYTES + 1),
        b"\xc1" + frame(Opcode.TEXT, 5)[1:],
    ]
)


def new_wire():
    return ServerProtocol(state=OPEN, max_size=MAX_MESSAGE_BYTES)


@given(st.lists(MESSAGES | OTHERS, max_size=6), st.lists(st.integers(0, 20) | st.integers(0, 3000), max_size=6))
@example([frame(Opcode.TEXT, 2**16), PING, frame(Opcode.TEXT, 126)], list(range(20)))
@example([frame(Opcode.TEXT, 0, fin=False), frame(Opcode.TEXT, 5)], [])
def test_messages_and_answers_are_the_librarys_however_the_bytes_are_cut(frames, cuts):
    data = b"".join(frames)
    oracle = new_wire()
    oracle.receive_data(data)
    expected = [b""]
    for each in oracle.events_received():
        if each.opcode in DATA_OPCODES:
            expected[-1] += each.data
            expected += [b""] * each.fin

    wire = new_wire()
    answers = []
    reader = MessageReader(wire, lambda: answers.extend(wire.data_to_send()))
    pieces = [data[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]
    found = [message for piece in pieces for message in reader.read(piece)]
    assert found == expected[:-1] and all(type(message) is bytes for message in found)
    assert answers == oracle.data_to_send()
