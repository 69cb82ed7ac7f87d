"""From the bytes of a body to its value: JSON, lines of JSON, a form, XML or plain text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

import webencodings
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.http import parse_options_header
from werkzeug.sansio import multipart
from werkzeug.sansio.multipart import Data, Epilogue, Field, File, MultipartDecoder

from sheethook import exact_json
from sheethook.senders import value_count

MAX_BODY = 8 * 2**20
MAX_DEPTH = 64
MAX_VALUES = 250_000  # in one event, which then takes up to about 60 MB
MAX_BATCH_VALUES = 1_500_000  # in a list of events, which is enough for 8 MiB of small ones
HEAVY_VALUES = 100_000  # every thread of the receiver can hold this many at once
MAX_FORM_FIELDS = 10_000
MAX_FORM_ESCAPES = 1_000_000  # such as %20, each of which takes up to 200 bytes to undo
# The multipart parser spends far more on a byte of these than on a byte of content.
MAX_PART_HEADER_BYTES = 2**19  # of all the parts together
MAX_PREAMBLE_BYTES = 2**14
# Its search slows with the boundary's length. RFC 2046 allows 70 characters, and some use more.
_BOUNDARY = re.compile(r"[ -~]{1,200}")
JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
XML = "application/xml"
TEXT = "text/plain"
XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<\?xml\s")

_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,99}encoding\s*=\s*["']([\w:.-]+)""")
# JSON has no line break inside a string, and never an object straight after another.
_BETWEEN_LINES = re.compile(r"\}(?=[ \t]*[\r\n]\s*\{)")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')
# The field in which a form names its charset: a browser's, and PayPal's.
# https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#attr-fe-name-charset
_CHARSET_FIELD = re.compile(rb"(?:^|&)(?:_charset_|charset)=([\w:.-]+)", re.I)
_CHARSET_PART = re.compile(rb'name="?(?:_charset_|charset)"?\r?\n\r?\n([\w:.-]+)', re.I)


class Unreadable(Exception):
    """A body cannot be parsed. The message names the cause, and quotes nothing from the body."""


class TooManyValues(Unreadable):
    """The body was not parsed, because that would take too much memory."""


class _WrongCharset(Unreadable):
    """A form's bytes are not text in the charset that was tried."""


def media_type(content_type: str) -> str:
    """Return a Content-Type in lower case, without its parameters."""
    return parse_options_header(content_type)[0].lower()


def is_heavy(body: bytes) -> bool:
    """Return whether parsing a body could take much memory.

    It counts what begins a JSON value, and a form's escapes and XML's tags, which cost as much.
    """
    if len(body) <= HEAVY_VALUES:
        return False
    starters = b",[{%" if body.startswith((b"{", b"[{")) else b",[{%<="
    return sum(body.count(byte) for byte in starters) > HEAVY_VALUES


def parse(body: bytes, content_type: str, max_values: int | None = None) -> Any:
    """Return the body's value. Stored bodies are read by this too, so no reading may ever change.

    Whatever is not declared to be a form is JSON if it can be, since senders mislabel that.
    """
    kind = media_type(content_type)
    looks_like_json = body.startswith((b"{", b"[{"))  # curl -d calls anything a form
    if kind == FORM and not looks_like_json:
        return _form(form_fields, _CHARSET_FIELD, body, content_type)
    if kind == MULTIPART:
        return _form(_multipart_fields, _CHARSET_PART, body, content_type)
    try:
        return parse_json(body, max_values)
    except Unreadable:
        if kind.endswith(("/xml", "+xml")) or XML_START.match(body):
            return _xml(body, content_type, max_values or MAX_VALUES)
        return _lines_or_text(body, content_type, max_values)


def _lines_or_text(body: bytes, content_type: str, max_values: int | None) -> Any:
    """Return the value of a body that is not one piece of JSON in UTF-8."""
    try:
        text, _ = _decode(body, content_type)
    except (UnicodeError, LookupError):
        raise Unreadable("the body is not in UTF-8, nor in a charset that it names") from None
    if _is_plain_text(text, content_type):
        return text
    if text.lstrip().startswith("{") and _BETWEEN_LINES.search(text):
        _limit_values(text, max_values or MAX_BATCH_VALUES)  # before each line is copied
        text = f"[{_BETWEEN_LINES.sub('},', text)}]"
    return parse_json(text, max_values)


def _is_plain_text(text: str, content_type: str) -> bool:
    """Return whether a body that is not JSON was meant as text, and is not just broken JSON."""
    if not text.strip():
        return False
    kind = media_type(content_type)
    if kind == TEXT:
        return not _JSON_START.match(text)
    return kind == "" and not text.lstrip().startswith(("{", "["))


def _xml(body: bytes, content_type: str, max_values: int) -> dict[str, Any]:
    from sheethook.senders import xml_bodies

    declared = _XML_ENCODING.match(body)
    try:
        text, _ = _decode(body, content_type, declared[1].decode() if declared else "utf-8")
    except (UnicodeError, LookupError):
        raise Unreadable("the XML is not in UTF-8, nor in a charset that it names") from None
    if text.count("<") - text.count("</") + text.count("=") > max_values:
        raise TooManyValues(f"the XML has more than {max_values:,} values")
    try:
        value = xml_bodies.parse(text)
    except ValueError as error:
        raise Unreadable(str(error)) from None
    if exact_json.deeper_than(MAX_DEPTH, value):
        raise Unreadable(f"the XML is nested more than {MAX_DEPTH} deep")
    return value


def parse_json(given: bytes | str, max_values: int | None = None) -> Any:
    """Parse JSON that has at most `max_values` values.

    By default, an array has the limit of a batch, and anything else that of one event.
    """
    text = _json_text(given)
    if max_values is None:
        max_values = MAX_BATCH_VALUES if re.match(r"\s*\[", text) else MAX_VALUES
    _limit_values(text, max_values)
    too_deep = Unreadable(f"the JSON is nested more than {MAX_DEPTH} deep")
    try:
        value = exact_json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise Unreadable(f"the body is not JSON: {error}") from None
    may_be_deep = text.count("{") + text.count("[") > MAX_DEPTH
    if may_be_deep and exact_json.deeper_than(MAX_DEPTH, value):
        raise too_deep
    return value


def _limit_values(text: str, max_values: int) -> None:
    if value_count.exceeds(text, max_values):
        raise TooManyValues(f"the JSON has more than {max_values:,} values")


def _json_text(given: bytes | str) -> str:
    """Decode JSON's bytes as json.loads would."""
    if isinstance(given, str):
        return given
    try:
        return given.decode(json.detect_encoding(given), "surrogatepass")
    except UnicodeDecodeError:
        raise Unreadable("the body is not JSON in UTF-8") from None


def _form(
    read_fields: Callable[[bytes, str], Iterable[tuple[str, Any]]],
    charset_field: re.Pattern[bytes],
    body: bytes,
    content_type: str,
) -> dict[str, Any]:
    """Return a form's fields by name. If its declared charset does not fit, a field's is tried."""
    try:
        return _gather(read_fields(body, content_type))
    except _WrongCharset:
        named = charset_field.search(body)
        if not named:
            raise
    return _gather(read_fields(body, f"{content_type}; charset={named[1].decode()}"))


def form_fields(body: bytes, content_type: str) -> list[tuple[str, str]]:
    """Return the name and value of each field of a URL-encoded form, in order."""
    if body.count(b"%") > MAX_FORM_ESCAPES:
        raise TooManyValues(f"the form has more than {MAX_FORM_ESCAPES:,} percent signs")
    try:
        text, charset = _decode(body, content_type)
        return parse_qsl(
            text,
            keep_blank_values=True,
            encoding=charset.codec_info.name,
            errors="strict",
            max_num_fields=MAX_FORM_FIELDS,
        )
    except (UnicodeError, LookupError):
        raise _WrongCharset("the form is not in UTF-8, nor in a charset that it names") from None
    except ValueError:
        raise Unreadable(f"the form has more than {MAX_FORM_FIELDS:,} fields") from None


def _multipart_fields(body: bytes, content_type: str) -> list[tuple[str, Any]]:
    """Return the name and value of each part of a multipart form, in order."""
    options = parse_options_header(content_type)[1]
    boundary = options.get("boundary")
    if not boundary:
        raise Unreadable("the multipart Content-Type names no boundary")
    if not _BOUNDARY.fullmatch(boundary):
        raise Unreadable("the multipart boundary is not 1 to 200 characters of ASCII")
    charset = options.get("charset", "utf-8")
    try:
        parts = _parts(body, boundary.encode())
        return [(part.name or "", _part_value(part, content, charset)) for part, content in parts]
    except RequestEntityTooLarge:
        raise Unreadable(f"the form has more than {MAX_FORM_FIELDS:,} fields") from None
    except (UnicodeError, LookupError):
        raise _WrongCharset(
            "a form field is not in UTF-8, nor in a charset that it names"
        ) from None
    except ValueError:
        raise Unreadable("the multipart body is malformed or cut short") from None


def _parts(body: bytes, boundary: bytes) -> Iterator[tuple[Field | File, bytes]]:
    """Yield each part of a multipart body with its content, within the limits on headers."""
    decoder = MultipartDecoder(boundary, max_parts=MAX_FORM_FIELDS)
    decoder.receive_data(body)
    decoder.receive_data(None)
    if not decoder.preamble_re.search(body, 0, MAX_PREAMBLE_BYTES):
        raise Unreadable("the multipart body does not start with its boundary")
    header_room = MAX_PART_HEADER_BYTES
    while not isinstance(event := decoder.next_event(), Epilogue):
        if isinstance(event, Field | File):
            part = event
            content = b""
        elif isinstance(event, Data):
            content += event.data
            if not event.more_data:
                yield part, content
        if decoder.state is multipart.State.PART:
            header_room -= _header_bytes(decoder.buffer)
            if header_room < 0:
                raise Unreadable("the headers of the form's parts are over 512 KiB in all")


def _header_bytes(unread: bytearray) -> int:
    """Return the size of the headers that the parser is about to read."""
    blank_line = multipart.BLANK_LINE_RE.search(unread)
    return blank_line.start() if blank_line else 0


def _part_value(part: Field | File, content: bytes, form_charset: str) -> Any:
    """Return a field's text, or a description of a file, whose content is not kept."""
    content_type = part.headers.get("content-type", "")
    if isinstance(part, File):
        return {"filename": part.filename, "content_type": content_type, "size": len(content)}
    with suppress(UnicodeError):
        return _decode(content, content_type)[0]
    return _decode(content, content_type, form_charset)[0]


def _decode(content: bytes, content_type: str, default: str = "utf-8") -> tuple[str, Any]:
    """Return the text and its encoding, which must be one that browsers know.

    Python has other codecs, and some of them, such as punycode, take quadratic time.
    https://encoding.spec.whatwg.org/#names-and-labels
    """
    label = parse_options_header(content_type)[1].get("charset", default)
    text, encoding = webencodings.decode(content, label, errors="strict")
    return text, encoding


def _gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return a form's fields by name. One that is repeated becomes the list of its values."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    fields = {}
    for name, found in values.items():
        fields[name] = found if len(found) > 1 else found[0]
    return fields
