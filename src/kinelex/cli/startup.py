"""Start-up is most of a short command's time. This saving is safe only in a process that runs nothing else."""

import atexit
import gc


def claim_process() -> None:
    """Imports make a great many objects that live for good. Do not search them for garbage, on the way or at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
