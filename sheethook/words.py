"""Wording that messages share: counts of things, and the name that a slip was meant to be."""

import difflib
from collections.abc import Iterable

# A job names its own counts, and one such as "success" or "in doubt" is no plural.
_NOUNS = {
    *("rows", "cells", "notes", "groups", "lines", "files", "pages", "records"),
    *("events", "keys", "documents", "hours", "arguments"),
}


def counted(count: float, things: str) -> str:
    """Return a count with its things, as in "1,200 rows", "1 row" or "1 file not imported"."""
    noun, space, rest = things.partition(" ")
    if count == 1 and noun in _NOUNS:
        noun = noun.removesuffix("s")
    return f"{count:,.15g} {noun}{space}{rest}"


def meant(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that the word is a slip for, or the start of, whatever their case."""
    word = word.lower()
    by_lower = {choice.lower(): choice for choice in choices}
    alike = difflib.get_close_matches(word, by_lower)
    # Swapped letters are a common slip, yet difflib finds "form" nearer to "format".
    swapped = [choice for choice in alike if sorted(choice) == sorted(word)]
    close = difflib.get_close_matches(word, alike, cutoff=0.8)
    longer = [choice for choice in alike if word in choice or choice in word]
    found = swapped or close or longer
    return by_lower[found[0]] if found else None
