"""Sizes far above real use, past which input is refused before any work is done."""

MAX_JOINTS = 2_000
MAX_FILE_BYTES = 8 * 2**30
MAX_MODEL_BYTES = 2 * 2**30
MAX_NESTING = 32
MAX_COLUMNS = 20_000
MAX_COORDINATES = 2**31  # of one file, once it is laid out as frames by joints
MAX_PEOPLE = 256  # in one frame
MAX_BODIES = 32  # in one group
MAX_TRACKED = 8  # people in a video, each of whom takes a tracker
