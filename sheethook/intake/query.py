"""The values of a URL's query that may be stored, which are all but its credentials."""

import re
from collections.abc import Collection
from dataclasses import replace
from urllib.parse import quote, unquote, unquote_plus, unquote_to_bytes

from sheethook.senders import salvage
from sheethook.senders.http_messages import Request
from sheethook.senders.signatures import utf8
from sheethook.values.expressions import QUERY

MAX_URL = 2**14  # characters, since the query is stored with each event of its request
HIDDEN = b"hidden"  # stands in a body where the secret was
# Lists the names of the values that were left out. A mark in place of each value would be the same
# in every event, so an id or a key that read it would take different events for one.
WITHHELD = "sheethook_withheld"
_TWILIOS_PROOF = "bodySHA256"  # is in each of its requests, and is no data
MIN_UNMISTAKABLE = 12  # characters. A shorter secret could be a word or a number in the data.

# These match a name in lower case, without its punctuation.
_CREDENTIAL = re.compile(
    r".*(token|secret|passw(or)?d|signature|hmac|(api|access|auth)key|authorization|credentials?)"
    r"|sig|auth|jwt|pwd|pass|bodysha256"
)
_PERHAPS_CREDENTIAL = re.compile(r".*key|code")  # a gateway's key, or else a word such as "temp"
_LIKE_A_KEY = re.compile(r"\S{20,}")
# Our own address with its token, as JSON has it. Mollie's payments quote it as their webhookUrl.
_OWN_ADDRESS = re.compile(rb'(/hooks\\?/[\w-]+[\\/]{0,2}\?(?:[^"\s]{0,200}&)?token=)[^&"\s\\]+')


def values(url: str, wanted: Collection[str]) -> list[tuple[str, str]]:
    """Return each name and value, in order. One that is `wanted` is not taken for a credential.

    If credentials were left out, a last pair has their names.
    """
    pairs = []
    withheld = []
    for field in filter(None, url.partition("?")[2].split("&")):
        name, _, value = map(_unescaped, field.partition("="))
        if name == WITHHELD:
            withheld.append(value)
        elif QUERY + name in wanted or not _is_credential(name, value):
            pairs.append((name, value))
        elif name != _TWILIOS_PROOF:
            withheld.append(name)
    if withheld:
        pairs.append((WITHHELD, ", ".join(withheld)))
    return pairs


def _unescaped(text: str) -> str:
    return salvage.decoded(unquote_to_bytes(utf8(text.replace("+", " "))))


def _is_credential(name: str, value: str) -> bool:
    squeezed = re.sub(r"[\W_]", "", name).lower()
    if _PERHAPS_CREDENTIAL.fullmatch(squeezed) and _LIKE_A_KEY.fullmatch(value):
        return True
    return bool(_CREDENTIAL.fullmatch(squeezed))


def without_tokens(request: Request, tokens: Collection[str]) -> Request:
    """Return the request without a source's tokens, under whatever name they came.

    A body can have one too: Trello, Jotform and others quote the address that they call.
    """
    address, mark, query = request.url.partition("?")
    kept = []
    for field in filter(None, query.split("&")):
        name = field.partition("=")[0]
        if not _holds_any(field, tokens):
            kept.append(field)
        elif _holds_any(name, tokens):
            kept.append(f"{WITHHELD}={HIDDEN.decode()}")
        elif name != "token":  # which is the proof, and no data
            kept.append(f"{WITHHELD}={name}")
    body = request.body
    for token in tokens:
        body = _hidden(body, token)
    return replace(request, url=address + mark + "&".join(kept), body=body)


def without_own_address(answer: bytes) -> bytes:
    """Return an API's answer without the token in any address of ours. The worker has no tokens."""
    return _OWN_ADDRESS.sub(rb"\1" + HIDDEN, answer)


def _holds_any(field: str, tokens: Collection[str]) -> bool:
    for text in {unquote(field), unquote_plus(field)}:
        for token in tokens:
            is_the_value = text.partition("=")[2] == token
            if is_the_value or (len(token) >= MIN_UNMISTAKABLE and token in text):
                return True
    return False


def _hidden(body: bytes, token: str) -> bytes:
    """Return the body without the token, be that plain or escaped for a URL or for JSON."""
    before = "" if len(token) >= MIN_UNMISTAKABLE else "token="
    spellings = {(before, token)}
    if before or not token.replace("_", "").replace("-", "").isalnum():
        escaped = quote(token, safe="")
        spellings |= {(before, escaped), (before, token.replace("/", "\\/"))}
        spellings |= {(quote(before), escaped), (quote(before), quote(escaped))}
    for start, spelling in spellings:
        body = body.replace(utf8(start + spelling), utf8(start) + HIDDEN)
    return body
