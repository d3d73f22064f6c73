"""File names as text."""

import re

_UNDECODED = re.compile("[\udc80-\udcff]")  # how Python holds the bytes of a name that are not UTF-8


def legible(name: str) -> str:
    """The name with each byte that is not UTF-8 spelled as in a URL, so that it can be printed, drawn and stored.

    Parameters
    ----------
    name : str
        A file's name, or any text that may hold one.

    Returns
    -------
    str
        Such as "caf%E9.csv". Valid text is unchanged.
    """
    return _UNDECODED.sub(lambda byte: f"%{ord(byte[0]) - 0xDC00:X}", name)
