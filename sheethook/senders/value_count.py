"""Counts the values in JSON without parsing it, since a parsed value takes up to 250 bytes."""

_STARTERS = ",[{"  # one of these stands before each value but the outermost
_WINDOW = 2**16  # characters that are split at a time, which bounds the memory


def exceeds(text: str, limit: int) -> bool:
    """Return whether the text has more commas and opening brackets than this, outside strings."""
    if len(text) <= limit or _starters_in(text) <= limit:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    values = 0
    quotes = 0  # in the windows so far; an odd number means that a string is open
    for start in range(0, len(unescaped), _WINDOW):
        pieces = unescaped[start : start + _WINDOW].split('"')
        outside_strings = pieces[quotes % 2 :: 2]
        values += _starters_in("".join(outside_strings))
        if values > limit:
            return True
        quotes += len(pieces) - 1
    return False


def _starters_in(text: str) -> int:
    return sum(text.count(starter) for starter in _STARTERS)
