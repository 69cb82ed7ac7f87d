"""JMESPath over an event, exact in decimal."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from functools import cached_property
from typing import Any, NamedTuple

from jmespath.visitor import TreeInterpreter

from sheethook import exact_json
from sheethook.values import (
    brackets,
    expression_checks,
    expression_syntax,
    functions,
    required_fields,
)
from sheethook.values.expression_functions import PURE, in_one_kind
from sheethook.values.fields import loose
from sheethook.values.functions import Function, Unfit
from sheethook.values.money import ISO_4217, Exponents

MAX_DIGITS = 3_000  # more than a sum of any numbers that are read as numbers can have
QUERY = "?"  # starts the name under which a value of the URL's query is kept among the headers
# Under this name, which no header can have, an event of a batch keeps the rest of its body as JSON.
ENVELOPE = ":envelope"
_SKIP_NULLS = ("concat", "join", "sum", "avg", "min", "max")
_TOO_MUCH = "a value is too large or too deeply nested."
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?")


@dataclass(frozen=True)
class Event:
    """What an expression can see. Header names are in lower case."""

    body: Any
    headers: Mapping[str, str]
    received_at: float
    answers: Mapping[str, Any] | None = None  # by question, if it is from a form builder
    listed_newest_first: bool = False  # it was pulled from a list in that order
    is_polled: bool = False  # it is a record, as a poll found it
    exponents: Exponents | None = None  # its sender's minor units, if not those of ISO 4217
    # By name, the values of functions that only some settings have, such as a request's cursor().
    given: Mapping[str, Any] = field(default_factory=dict)
    fetched: Mapping[str, Any] = field(default_factory=dict)  # the answers to its fetches, by name

    def with_answer(self, fetch: str, answer: Any) -> "Event":
        """Return the event with the answer to one more fetch."""
        return replace(self, fetched={**self.fetched, fetch: answer})

    @cached_property
    def nested(self) -> Any:
        """The body with its bracketed names nested, where a field that it lacks is looked for."""
        return brackets.as_values(self.body)

    @property
    def received(self) -> str:
        """When it was received, in ISO 8601 and in UTC."""
        moment = datetime.fromtimestamp(self.received_at, UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def query_in(headers: Mapping[str, str]) -> dict[str, str]:
    """Return the values of the URL's query that are kept among an event's headers, by name."""
    values = {}
    for name, value in headers.items():
        if name.startswith(QUERY):
            values[name.removeprefix(QUERY)] = value
    return values


class ExpressionFailed(Exception):
    """An expression does not apply to this event. The message may quote the payload."""

    lacking = False  # it failed for want of a field


class Verdict(NamedTuple):
    """What a filter made of one event."""

    holds: bool
    # For each field that the filter counts on and looked for, whether the event had it.
    fields: dict[str, bool]


class Expression:
    """A JMESPath expression from the configuration, checked and ready to apply.

    Its subject is what it is applied to: an event's body, or one item of a list in that.
    """

    def __init__(self, text: str, given: Collection[str] = ()) -> None:
        """Parse the text, or raise ValueError. It may call the `given` functions of an event."""
        self.text = text
        self.spelling = " ".join(text.split())  # the same however it is laid out
        written = {float(number): Decimal(number) for number in _NUMBER.findall(text)}
        self._tree = _exact(expression_syntax.parse(text), written)
        functions = dict(FUNCTIONS)
        for name in given:
            functions[name] = Function(_Interpreter.given, 0, 0, f"{name}()")
        expression_checks.refuse(text, self._tree, functions)
        calls = expression_checks.calls(self._tree)
        self.headers = _headers_in(calls)
        self.fetches = _fetches_in(calls)
        self.sees_only_its_subject = not any(call["value"] in _OF_THE_EVENT for call in calls)
        self.fields = expression_checks.fields(self._tree)
        self.reads_body = expression_checks.reads_body(self._tree)
        self.expected = required_fields.fields(self._tree)  # the fields that it counts on
        self._path = _path_of(self._tree)

    def __str__(self) -> str:
        return self.text

    def evaluate(self, event: Event) -> Any:
        """Return its value for the event's body, or raise ExpressionFailed."""
        value, _ = self._run(event, event.body)
        return value

    def evaluate_setting(self, setting: str, event: Event, subject: Any) -> Any:
        """Return its value for the body or an item. A failure names the table's setting."""
        if setting in ("id", "key") and (as_sent := self._choice_as_sent(setting, event, subject)):
            return as_sent
        if (found := self._at_path(subject)) is not None:
            return found
        try:
            value, interpreter = self._run(event, subject)
        except ExpressionFailed as error:
            raise ExpressionFailed(f"{setting}: {error}") from None
        lost_a_part = interpreter.skipped_null & {"concat", "join"}
        if lost_a_part and setting != "each":  # unlike events would then seem alike
            raise ExpressionFailed(
                f"{setting}: a part of {self.spelling} is missing. If it may be, put || '' after it"
            )
        return value

    def _choice_as_sent(self, setting: str, event: Event, subject: Any) -> Any:
        """Return what `a.b || c` gives a form whose bracketed names are not nested, if anything.

        Ids and keys are remembered for good, so a field such as a[b] must not displace c.
        """
        is_a_choice = self._tree["type"] == "or_expression"
        if not (is_a_choice and subject is event.body and isinstance(subject, dict)):
            return None
        if event.nested is subject:
            return None
        try:  # only the body itself is nested, and never a copy
            return self.evaluate_setting(setting, event, dict(subject))
        except ExpressionFailed:
            return None

    def look_up(self, event: Event, subject: Any) -> tuple[Any, bool]:
        """Return its value for the subject, and whether the event really gave that value.

        The event did not if the value, be it null or a default, comes only of a field's absence.
        """
        if (found := self._at_path(subject)) is not None:
            return found, True
        value, interpreter = self._run(event, subject)
        if value is None and not self.reads_body:
            return None, False
        if interpreter.skipped_null and interpreter.lacked:  # so it is made of only some fields
            return value, False
        if interpreter.met_null or not interpreter.lacked:
            return value, True
        if value is None:
            return None, False
        is_filled_object = isinstance(value, dict) and bool(value)
        return value, interpreter.met_value or is_filled_object

    @property
    def tree(self) -> Any:
        """Its syntax tree."""
        return self._tree

    def part(self, node: Any, event: Event) -> Any:
        """Return the value that one node of its tree has for the body."""
        return self._run(event, event.body, node)[0]

    def seems_misspelt(self, event: Event, subject: Any) -> bool:
        """Return whether the subject lacks one of its fields, and has one of nearly that name."""
        _, interpreter = self._run(event, subject)
        for name, parent in interpreter.lacking:
            unused = parent.keys() - self.fields
            if any(required_fields.is_slip(name, other) for other in unused):
                return True
        return False

    def reads_only_answers(self, event: Event, subject: Any) -> bool:
        """Return whether all its fields are read from answers that the event has."""
        if not self.fetches or not self.fetches <= event.fetched.keys():
            return False
        _, interpreter = self._run(event, subject)
        return not any(start is subject or start is event.body for start in interpreter.looked_in)

    def holds(self, event: Event) -> bool:
        """Return whether the event passes it as a filter."""
        return self.verdict(event).holds

    def holds_of(self, event: Event, subject: Any) -> bool:
        """Return whether it is true of something other than the event's body."""
        return counts_as_true(self._run(event, subject)[0])

    def verdict(self, event: Event) -> Verdict:
        """Apply it as a filter, and return the outcome with the fields that it looked for."""
        value, interpreter = self._run(event, event.body)
        fields = {}
        for name, is_there in interpreter.looked_for.items():
            if name in self.expected:
                fields[name] = is_there
        return Verdict(counts_as_true(value), fields)

    def _at_path(self, subject: Any) -> Any:
        """Return the value if it is only a path, like a.b, and the subject has that. Else None.

        Most columns are such, and they need no interpreter.
        """
        if self._path is None:
            return None
        for name in self._path:
            if not isinstance(subject, dict):
                return None
            subject = subject.get(name)
        return subject

    def _run(self, event: Event, subject: Any, node: Any = None) -> tuple[Any, "_Interpreter"]:
        """Return the value of the tree or of one node, and the interpreter with what it met."""
        interpreter = _Interpreter(event)
        try:
            with localcontext(prec=MAX_DIGITS):
                return interpreter.visit(node or self._tree, subject), interpreter
        except Exception as error:  # whatever one payload provokes must not stop the others
            cause = str(error) if isinstance(error, ExpressionFailed) else _TOO_MUCH
            failure = ExpressionFailed(f"{self.spelling} failed: {cause}")
            failure.lacking = interpreter.lacked
            raise failure from None


def counts_as_true(value: Any) -> bool:
    """Return whether JMESPath takes the value as true. Unlike Python, it does so for 0."""
    return exact_json.is_number(value) or bool(value)


class _Interpreter(TreeInterpreter):
    """Evaluates an expression once, and notes which fields it found.

    JMESPath by itself gives null both for a null and for a field that is not there.
    """

    met_null = False  # a field was there, and was null
    met_value = False  # a field had a value, rather than an object on the way to one

    def __init__(self, event: Event) -> None:
        self.looked_for: dict[str, bool] = {}  # by name, whether a field or header was there
        self.lacking: list[tuple[str, dict[str, Any]]] = []  # each absent field, with its parent
        self.looked_in: list[dict[str, Any]] = []  # each object in which it looked for a field
        self.skipped_null: set[str] = set()  # the functions whose results left a null out
        self._event = event
        super().__init__()

    @property
    def lacked(self) -> bool:
        return bool(self.lacking)

    def visit_field(self, node: Any, value: Any) -> Any:
        if not isinstance(value, dict):
            return None
        name = node["value"]
        self.looked_in.append(value)
        if name not in value and value is self._event.body and name in self._event.nested:
            value = self._event.nested
        if name not in value:
            self.looked_for.setdefault(name, False)
            self.lacking.append((name, value))
            return None
        self.looked_for[name] = True
        found = value[name]
        if found is None:
            self.met_null = True
        elif not isinstance(found, dict):
            self.met_value = True
        return found

    def visit_comparator(self, node: Any, value: Any) -> Any:
        """Compare two values. For < and the like, text that is plainly a number counts as one."""
        if node["value"] in ("eq", "ne"):
            return super().visit_comparator(node, value)
        sides = [self.visit(child, value) for child in node["children"]]
        if not all(isinstance(side, str) or exact_json.is_number(side) for side in sides):
            return None
        if "" in sides and any(map(exact_json.is_number, sides)):
            return None
        try:
            return self.COMPARATOR_FUNC[node["value"]](*in_one_kind(sides))
        except Unfit:
            raise ExpressionFailed("it compares a number with text that is not one.") from None

    def visit_function_expression(self, node: Any, value: Any) -> Any:
        name = node["value"]
        if name in self._event.given:
            return self.given(name)
        if name == "if":
            return self.choose(value, *node["children"])
        arguments = [self.visit(child, value) for child in node["children"]]
        if name in _OF_THE_EVENT:
            return _OF_THE_EVENT[name].run(self, *arguments)
        if name == "money":
            arguments.append(self._event.exponents or ISO_4217)
        try:
            result = PURE[name].run(*arguments)
        except Unfit as error:
            raise ExpressionFailed(f"{name}() {error}.") from None
        if name in _SKIP_NULLS and result not in (None, ""):
            values = arguments if name == "concat" else arguments[-1]
            if None in values:
                self.skipped_null.add(name)
        return result

    def choose(self, value: Any, test: Any, then: Any, otherwise: Any = None) -> Any:
        """Return the value of the branch that the test chooses. The other is not looked at."""
        branch = then if self._says_yes(test, value) else otherwise
        return self.visit(branch, value) if branch else None

    def _says_yes(self, test: Any, value: Any) -> bool:
        """Return whether the test of an if() holds, with each of its terms read as a calc would."""
        terms = test["children"]
        match test["type"]:
            case "and_expression":
                return all(self._says_yes(term, value) for term in terms)
            case "or_expression":
                return any(self._says_yes(term, value) for term in terms)
            case "not_expression":
                return not self._says_yes(terms[0], value)
        return functions.is_yes(self.visit(test, value))

    def header(self, name: str) -> str | None:
        self.looked_for[required_fields.header_name(name)] = name.lower() in self._event.headers
        return self._event.headers.get(name.lower())

    def query(self, name: str) -> str | None:
        self.looked_for[required_fields.query_name(name)] = QUERY + name in self._event.headers
        return self._event.headers.get(QUERY + name)

    def given(self, name: str) -> Any:
        return self._event.given[name]

    def fetched(self, name: str) -> Any:
        """Return a fetch's answer. A skipped fetch is like an absent field, and clears no cell."""
        if name not in self._event.fetched:
            self.lacking.append((name, {}))
        return self._event.fetched.get(name)

    def received_at(self) -> str:
        return self._event.received

    def envelope(self) -> Any:
        return exact_json.loads(self._event.headers.get(ENVELOPE, "{}"))

    def body(self) -> Any:
        return self._event.body

    def answer(self, question: Any) -> Any:
        answers = self._event.answers or {}
        if isinstance(question, str) and question in answers:
            return answers[question]
        for name, answer in answers.items():
            if loose(name) == loose(question):
                return answer
        return None


# These see past their arguments, and so past an item of a list.
_OF_THE_EVENT = {
    "header": Function(_Interpreter.header, 1, 1, "header('X-Topic')"),
    "query": Function(_Interpreter.query, 1, 1, "query('campaign')"),
    "received_at": Function(_Interpreter.received_at, 0, 0, "received_at()"),
    "event": Function(_Interpreter.body, 0, 0, "event().id"),
    "fetched": Function(_Interpreter.fetched, 1, 1, "fetched('fee').net"),
    "envelope": Function(_Interpreter.envelope, 0, 0, "envelope().account"),
    "answer": Function(_Interpreter.answer, 1, 1, "answer('Your email')"),
}
FUNCTIONS = PURE | _OF_THE_EVENT
FUNCTIONS["if"] = Function(_Interpreter.choose, 2, 3, "if(paid, 'Yes', 'No')")


def _path_of(node: Any) -> list[str] | None:
    """Return the names in an expression like a.b.c, or None if it is anything more."""
    steps = node["children"] if node["type"] == "subexpression" else [node]
    if all(step["type"] == "field" for step in steps):
        return [step["value"] for step in steps]
    return None


def _headers_in(calls: list[dict[str, Any]]) -> frozenset[str]:
    """Return the request headers that these calls ask for, with the query's and the envelope."""
    headers = set()
    for call in calls:
        if call["value"] == "header":
            headers.add(call["children"][0]["value"].lower())
        if call["value"] == "query":
            headers.add(QUERY + call["children"][0]["value"])
        if call["value"] == "envelope":
            headers.add(ENVELOPE)
    return frozenset(headers)


def _fetches_in(calls: list[dict[str, Any]]) -> frozenset[str]:
    """Return the names of the fetches whose answers these calls read."""
    return frozenset(call["children"][0]["value"] for call in calls if call["value"] == "fetched")


def _exact(node: Any, written: dict[float, Decimal]) -> Any:
    """Return a copy of the syntax tree, with the numbers as written in place of its floats."""
    if isinstance(node, dict):
        return {key: _exact(value, written) for key, value in node.items()}
    if isinstance(node, list):
        return [_exact(child, written) for child in node]
    return written.get(node, Decimal(node)) if isinstance(node, float) else node
