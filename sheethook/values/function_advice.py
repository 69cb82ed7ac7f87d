"""What to say of a function that does not exist, or is called wrongly."""

from collections.abc import Collection

from sheethook.values.functions import ANY_NUMBER, Function
from sheethook.words import counted, meant

_PAGE = "The functions are listed in docs/expressions.md"
# By our name, what Sheets, SQL, JavaScript and Python call the same thing.
_OTHER_NAMES = {
    "lower": "lowercase tolower tolowercase downcase lcase",
    "upper": "uppercase toupper touppercase upcase ucase",
    "trim": "strip",
    "replace": "substitute replaceall",
    "concat": "concatenate textjoin",
    "if": "iif iff ifs ifelse case switch",
    "not_null": "coalesce ifnull nvl default",
    "contains": "includes search find",
    "length": "len size count",
    "avg": "average mean",
    "ceil": "ceiling",
    "to_number": "number int float parseint parsefloat",
    "to_string": "string str tojson stringify",
    "parse_json": "json fromjson jsonparse jsondecode",
    "from_base64": "base64 base64decode b64decode atob",
    "received_at": "now today",
    "query": "param queryparam",
}
_OF_DATES = ("date", "datetime", "todate", "parsedate", "formatdate", "year", "month", "day")
_OF_SUMMARIES = ("sum", "avg", "average", "count", "distinct", "running", "previous")


def unknown_in_calc(name: str, known: Collection[str]) -> str:
    """Return the message for a function that a calc does not have."""
    if name == "col":
        return "col() takes a column's name in quotes, as in col('Unit Price')"
    if name in ("header", "query", "answer", "event", "received_at", "parse_json"):
        return f"a calc sees only columns. Give {name}() a column of its own, and use that"
    if name.lower() in ("today", "now"):
        return (
            f"a calc has no {name}(), since it is not worked out again as time passes. Use a "
            'column such as Late = { formula = "={Due} < TODAY()" }'
        )
    if name in ("and", "or"):
        return f"put {name} between the tests, as in A > 0 {name} B > 0"
    if name == "iferror":
        return "there is no iferror(). Test first, as in if(Qty > 0, Total / Qty, 0)"
    if name in _OF_SUMMARIES and "sum" not in known:
        return f"{name}() works over many rows, so it belongs in a summary. In one row, write A + B"
    return _unknown(name, known)


def unknown_in_expression(name: str, known: Collection[str]) -> str:
    """Return the message for a function that expressions do not have."""
    if name.lower() in ("round", "multiply", "divide", "add", "subtract"):
        return (
            f"an expression has no {name}(). Give the field a column, and add one such as "
            'Rounded = { calc = "round(Total * 1.2, 2)" }'
        )
    if name == "col":
        return 'col() belongs in a calc. Here, put a name with spaces in "double quotes"'
    return _unknown(name, known)


def _unknown(name: str, known: Collection[str]) -> str:
    """Return the message for a function that does not exist, with the one that was meant."""
    lead = f"there is no function {name}()"
    plain = name.lower().replace("_", "")
    if plain in _OF_DATES:
        return f'{lead}. Give a column type = "date", and a summary by = ["Date:month"]'
    for ours in known:
        if plain == ours.replace("_", "") or plain in _OTHER_NAMES.get(ours, "").split():
            return f"{lead}. Try {ours}()"
    close = meant(name, known)
    if close and close[0] == plain[:1] and abs(len(close) - len(name)) <= 1:
        return f"{lead}. Try {close}()"
    return f"{lead}. {_PAGE}"


def check_count(name: str, function: Function, given: int) -> None:
    """Raise ValueError unless the function takes this many arguments."""
    if function.least <= given <= function.most:
        return
    wanted = counted(function.least, "arguments")
    if function.most == ANY_NUMBER:
        wanted = f"{function.least} or more arguments"
    elif function.most > function.least:
        wanted = f"{function.least} or {function.most} arguments"
    raise ValueError(f"{name}() takes {wanted}, not {given}, as in {function.example}")
