"""Expressions that JMESPath accepts, and that then fail on every event or silently match none."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jmespath.lexer import Lexer

from sheethook import exact_json
from sheethook.values import constant_conditions, function_advice
from sheethook.values.expression_functions import PURE
from sheethook.values.functions import Function

MAX_DEPTH = 200  # Python stops at 1,000 nested calls, and a level can take four
TOO_DEEP = f"is nested too deeply, or chains over {MAX_DEPTH} parts. Make it simpler"

_PURE_FUNCTIONS = {*PURE, "if"}  # they see nothing but their arguments
# By function, the position of the argument that is a reference, as in sort_by(items, &price).
_TAKE_REFERENCES = {"map": 0, "sort_by": 1, "min_by": 1, "max_by": 1}
# By function, the position of the argument that is nearly always text.
_TEXT_ARGUMENT = {"contains": 1, "starts_with": 1, "ends_with": 1, "answer": 0, "split": 1}
_WORD = re.compile(r"[A-Za-z]+")
_COMPARATORS = {"eq", "ne", "lt", "lte", "gt", "gte"}
_BARE_WORDS = {"true": "true", "false": "false", "null": "null", "none": "null"}
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def needs_quotes(name: str) -> bool:
    """Tell whether an expression must have a field's name in double quotes."""
    return not _PLAIN_NAME.fullmatch(name) or name.lower() in _BARE_WORDS


def refuse(text: str, tree: dict[str, Any], functions: Mapping[str, Function]) -> None:
    """Raise ValueError, with the likely fix, if the expression cannot be what was meant."""
    if _depth(tree) > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    _refuse_mistaken_fields(text)
    _refuse_stray_references(tree)
    _refuse_infinities(tree)
    for call in calls(tree):
        _check_signature(call, functions)
        _check_arguments(call, functions[call["value"]])
        _refuse_double_quotes(call, text)
    for node in _walk(tree):
        constant_conditions.refuse_foregone(node)
        if node["type"] == "slice" and node["children"][2] == 0:
            raise ValueError("a slice cannot have a step of 0")


def children(node: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the nodes directly beneath this one. A slice has numbers there, which are left out."""
    return [child for child in node["children"] if isinstance(child, dict)]


def calls(tree: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the nodes that call a function."""
    return [node for node in _walk(tree) if node["type"] == "function_expression"]


def fields(tree: dict[str, Any]) -> set[str]:
    """Return the name of every field in the expression, at any depth."""
    return {node["value"] for node in _walk(tree) if node["type"] == "field"}


def texts(tree: dict[str, Any]) -> set[str]:
    """Return every piece of text that is written in the expression, also inside a list."""
    written = []
    for node in _walk(tree):
        if node["type"] == "literal":
            written += node["value"] if isinstance(node["value"], list) else [node["value"]]
    return {value for value in written if isinstance(value, str)}


def reads_body(tree: dict[str, Any]) -> bool:
    """Return whether the expression looks at the value that it is applied to."""
    return any(node["type"] in ("field", "index", "current") for node in _walk(tree))


def is_constant(tree: dict[str, Any]) -> bool:
    """Return whether the expression gives the same value whatever the event is."""
    if reads_body(tree) or any(node["type"] == "identity" for node in _walk(tree)):
        return False
    return all(call["value"] in _PURE_FUNCTIONS for call in calls(tree))


def _depth(tree: dict[str, Any]) -> int:
    """Return the number of levels in the tree, without recursion, since it may be too deep."""
    depth = 0
    level = [tree]
    while level:
        depth += 1
        below = []
        for node in level:
            below += children(node)
        level = below
    return depth


def _walk(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in children(node):
        yield from _walk(child)


def _refuse_mistaken_fields(text: str) -> None:
    """Raise ValueError for a bare true or null, and for text in double quotes.

    These parse as the name of a field, which is absent, so they would compare as null.
    """
    tokens: list[Any] = [{"type": "start"}, *Lexer().tokenize(text), {"type": "eof"}]
    for position in range(len(tokens) - 3):
        before, token, after, other = tokens[position : position + 4]
        word = str(token["value"])
        if before["type"] == "dot" or after["type"] in ("dot", "lbracket", "colon"):
            continue
        if token["type"] == "unquoted_identifier" and word.lower() in _BARE_WORDS:
            literal = _BARE_WORDS[word.lower()]
            raise ValueError(f"a bare {word} is the name of a field. Write `{literal}`")
        on_the_right = before["type"] in _COMPARATORS
        against_field = after["type"] in _COMPARATORS and other["type"] == "unquoted_identifier"
        if token["type"] == "quoted_identifier" and (on_the_right or against_field):
            raise _not_text(word)


def _not_text(word: str) -> ValueError:
    return ValueError(
        f"\"{word}\" in double quotes is the name of a field. For text, write '{word}'"
    )


def _refuse_stray_references(tree: dict[str, Any]) -> None:
    """Raise ValueError for an & that is not an argument of a function that takes one."""
    references = 0
    taken = 0
    for node in _walk(tree):
        if node["type"] == "expref":
            references += 1
        if node["type"] == "function_expression" and node["value"] in _TAKE_REFERENCES:
            taken += sum(child["type"] == "expref" for child in node["children"])
    if taken < references:
        raise ValueError("& belongs only in map, sort_by, min_by and max_by. For 'and', write &&")


def _refuse_infinities(tree: dict[str, Any]) -> None:
    literals = [node["value"] for node in _walk(tree) if node["type"] == "literal"]
    try:
        exact_json.dumps(literals)
    except ValueError:
        raise ValueError("NaN and Infinity are not numbers that JSON or a cell can hold") from None


def _check_signature(call: dict[str, Any], known: Mapping[str, Function]) -> None:
    """Raise ValueError unless the function exists, and takes this many arguments."""
    name = call["value"]
    if name not in known:
        raise ValueError(function_advice.unknown_in_expression(name, known))
    function_advice.check_count(name, known[name], len(call["children"]))


def _check_arguments(call: dict[str, Any], function: Function) -> None:
    """Raise ValueError if an argument is not of the one form that the function can take."""
    name, arguments = call["value"], call["children"]
    if name in ("header", "query", "fetched") and not _is_text(arguments[0]):
        raise ValueError(f"{name}() takes a name in single quotes, as in {function.example}")
    if name in _TAKE_REFERENCES and arguments[_TAKE_REFERENCES[name]]["type"] != "expref":
        raise ValueError(f"{name}() needs an & in the same place as in {function.example}")
    if name == "join" and _is_text(arguments[1]):
        raise ValueError(f"join() takes the separator first, as in {function.example}")
    if name == "if":
        constant_conditions.refuse_bare_alternative(arguments[0])


def _is_text(node: dict[str, Any]) -> bool:
    return node["type"] == "literal" and isinstance(node["value"], str)


def _refuse_double_quotes(call: dict[str, Any], text: str) -> None:
    """Raise ValueError for an argument that is meant as text, and that names a field."""
    name = call["value"]
    for position, argument in enumerate(call["children"]):
        if argument["type"] != "field" or f'"{argument["value"]}"' not in text:
            continue
        word = argument["value"]
        is_separator = name in ("concat", "join", "replace") and not any(map(str.isalnum, word))
        # Such a word needs no quotes to be a field.
        is_word = name in ("if", "replace", "money") and position > 0 and _WORD.fullmatch(word)
        if is_separator or is_word or position == _TEXT_ARGUMENT.get(name):
            raise _not_text(word)
