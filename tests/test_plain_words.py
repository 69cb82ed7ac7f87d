"""Users' pages use users' words. The code's own belong in docs/internals/.

A name that users type or see, such as `sweep_seconds`, may stand in code font.
"""

import re

import pytest

from tests.support.pages import USERS_PAGES, name_of, prose

CODES_WORDS = re.compile(
    r"(?i:\b(leases?|pins?|pinned|markers?|(the|a|its)\s+register|drains?|drained|sweeps?"
    r"|checkpoints?|parked|in\s+doubt|stand-ins?)\b)"
    r"|\btall(y|ies)\b"  # with a capital, it is a sender
)
# The methods of the measurements must name the parts of the code that they measure.
CHECKED = [page for page in USERS_PAGES if page.name != "performance.md"]


@pytest.mark.parametrize("page", CHECKED, ids=name_of)
def test_a_users_page_has_none_of_the_codes_words(page):
    text = re.sub(r"\]\([^)]*\)", "]", prose(page))  # a link's address is not read
    assert [found[0] for found in CODES_WORDS.finditer(text)] == []
