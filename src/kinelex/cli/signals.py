"""Being told to stop is like Ctrl-C: workers are ended and temporary files removed on the way out."""

import atexit
import math
import signal
import time
from types import FrameType

_ECHO_SECONDS = 2  # a signal often comes twice, to the process and to its group


def stop_cleanly_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into KeyboardInterrupt, unless they are ignored, as under `nohup`.

    Once all is cleaned up, the process dies of the signal after all, which is what its parent expects.
    """
    stop = _Stop()
    atexit.register(stop.finish)  # early, so that it runs after what the libraries register
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop.begin)


class _Stop:
    number: int | None = None
    begun = -math.inf

    def begin(self, number: int, _: FrameType | None) -> None:
        if time.monotonic() - self.begun > _ECHO_SECONDS:
            self.number = number
            self.begun = time.monotonic()
            raise KeyboardInterrupt

    def finish(self) -> None:
        if self.number:
            signal.signal(self.number, signal.SIG_DFL)
            signal.raise_signal(self.number)
