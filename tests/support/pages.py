"""The Markdown pages of the project."""

import re
import textwrap

from tests.support.paths import ROOT

USERS_PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("examples/*/*.md")),
]
PAGES = [*USERS_PAGES, *sorted(ROOT.glob("docs/internals/*.md")), *ROOT.glob("tests/**/*.md")]
_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, language):
    """Return the page's blocks of code in one language."""
    found = _BLOCK.findall(page.read_text())
    return [textwrap.dedent(code) for its_language, code in found if its_language == language]


def without_blocks(page):
    return _BLOCK.sub("", page.read_text())


def prose(page):
    """Return the page's text without what is in code font."""
    return re.sub(r"(`+).+?\1", "``", without_blocks(page), flags=re.S)
