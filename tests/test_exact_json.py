"""Stored digests are made of this text, so it must never change."""

import pytest

from sheethook import exact_json

EVERY_CHARACTER = "".join(map(chr, [*range(0x800), 0x2028, 0xFFFF, 0x1F600]))


@pytest.mark.parametrize(
    "text",
    [
        '{"b": [1.50, 1e3, -0.0, 0.0000001, -0, true, null, {}], "a": {"z": [], "": ""}}',
        '{"\\uffff": 1, "\\ud83d\\ude00": 2, "é": 3, "Z": 4, "a": 5}',
        '{"half": "\\ud800", "b": 1.0}',
        "[9223372036854775808, 18446744073709551616, -9223372036854775809]",
        exact_json.dumps({EVERY_CHARACTER: EVERY_CHARACTER}),
    ],
    ids=["numbers", "order", "surrogate", "long integers", "escapes"],
)
def test_the_canonical_text_is_that_of_dumps_with_sorted_keys(text):
    value = exact_json.loads(text)
    assert exact_json.canonical(value) == exact_json.dumps(value, sort_keys=True)
