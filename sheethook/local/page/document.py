"""The page as one HTML document, with its style and scripts inside it, and its policy."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

import jinja2

from sheethook.local.page import grid
from sheethook.local.sheets.errors import Json
from sheethook.local.sheets.service import Sheets

CHART_JS = files("chartkick") / "django/static/chartkick/Chart.bundle.js"
STATIC = files("sheethook.local.page") / "static"
SCRIPTS = ("common", "charts", "sheet", "editor", "events", "trying", "panels", "main")


@dataclass(frozen=True)
class Note:
    """A few lines above the spreadsheet. Those of a mistake keep their spacing."""

    title: str
    lines: Sequence[str] = ()
    kind: Literal["news", "warning", "mistake"] = "news"


@cache
def live() -> str:
    """Return the page that asks the stack for all that it shows."""
    return _document(None)


def saved(sheets: Sheets, notes: Sequence[Note] = ()) -> str:
    """Return a page of the spreadsheets as they are now, which needs no stack and no other file."""
    books = grid.books(sheets)
    views = {}
    for listed in books:
        for one in listed["tabs"]:
            with grid.looking_at(sheets, listed["id"], one["id"]) as (book, tab):
                blocks = range(tab.used_rows() // grid.BLOCK_ROWS + 2)
                view = grid.view(book, tab, blocks)
            view["height"] = min(view["height"], len(blocks) * grid.BLOCK_ROWS)
            views[f"{book.id}/{tab.id}"] = view
    state = {"books": books, "notes": [asdict(note) for note in notes]}
    return _document({"state": state, "views": views})


@cache
def policy() -> str:
    """Return the Content-Security-Policy: only the page's own code runs, and it parses no HTML."""
    rules = [
        "default-src 'none'",
        f"script-src {_hash(_script())}",
        f"style-src {_hash(_static('page.css'))}",
        "connect-src 'self'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join(rules)


def _document(content: Json | None) -> str:
    template = jinja2.Environment(autoescape=True).from_string(_static("page.html"))
    style = _static("page.css")
    return template.render(policy=policy(), style=style, script=_script(), saved=content)


@cache
def _script() -> str:
    own = [_static(f"{name}.js") for name in SCRIPTS]
    return "\n".join([CHART_JS.read_text(encoding="utf-8"), *own])


@cache
def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
