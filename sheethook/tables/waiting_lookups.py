"""Records that a table's rows wait for a lookup, and tells the owner.

The open problem is also what makes the sweep look at the lists, so with none it reads nothing.
"""

from sheethook.config.tables import Table
from sheethook.engine.context import JobContext
from sheethook.errors import NeedsPerson
from sheethook.rows.lookups import Asker, ListFor, Wants
from sheethook.sheet.writer import WriterSession
from sheethook.store import wants
from sheethook.store.plans import Plan

CAUSES = ("lookup_waiting", "lookup_unreadable")
REST_SECONDS = 86_400  # between alerts, since rows may often come just before their matches


def record(context: JobContext, session: WriterSession, asker: Asker) -> None:
    """Store what the asker did not find. Call it before the rows are written, so none is missed."""
    for name, news in asker.wants.items():
        before = wants.load(context.db, name)
        after = before.with_wants(news)
        if after != before:
            session.write(Plan(changes=[wants.saved(name, after)]))
        context.problems.open(
            name, problem_of(context.config.tables[name], news, asker.list_for), REST_SECONDS
        )


def problem_of(table: Table, wanted: Wants, list_for: ListFor) -> NeedsPerson:
    """Return the problem of a table whose rows wait in these columns."""
    about = f"table {table.name}"
    for name, column in table.lookups.items():
        if name in wanted and (failure := list_for(column).failure):
            fix = (
                f"{name} cannot be looked up, because {failure}. Mend that, or correct the "
                "configuration. No row is lost, and the cells will then fill by themselves."
            )
            return NeedsPerson("lookup_unreadable", fix, about=about)
    fix = (
        f'A lookup has found no value for some rows of the tab "{table.label}". The note on each '
        "empty cell says why. Mend the list and they fill by themselves, or type the values in."
    )
    return NeedsPerson("lookup_waiting", fix, about=about)
