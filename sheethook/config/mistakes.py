"""A mistake in the configuration, and what the checks for one have in common."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sheethook.config.schema import Source
from sheethook.values.expressions import QUERY, Expression
from sheethook.words import meant

Place = tuple[str, ...]  # the keys that lead to a setting, as in ("tables", "Orders", "key")

# Matches the name of a header that may hold a secret.
CREDENTIAL = re.compile(
    r"authorization|cookie|signature|hmac|secret|password|api-?key|(?<!idempotency-)token"
)


class Mistake(NamedTuple):
    """What is wrong with one setting or section, with the likely fix."""

    place: Place
    message: str


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the choice nearest to the word, or else all of them."""
    names = list(dict.fromkeys(choices))
    if nearest := meant(word, names):
        return f"Did you mean {nearest}?"
    if not names:
        return "There are none."
    return f"The choices are {', '.join(names)}."


def credentials(place: Place, expression: Expression | None, source: Source) -> Iterator[Mistake]:
    """Yield a mistake for each header or query value that it asks for and that is a secret."""
    if expression is None:
        return
    signature_header = (source.header or "").lower()
    for header in sorted(expression.headers):
        name = header.lower()
        what = f"the header {header}"
        if header.startswith(QUERY):
            name = re.sub(r"[\W_]+", "-", name)  # a query has api_key where a header has api-key
            what = f"the query's {header[1:]}"
        if CREDENTIAL.search(name) or header == signature_header:
            yield Mistake(place, f"{what} is a credential, and is never stored")
