"""Makes the first request of a poll from this computer, for `preview`. No record is stored."""

from dataclasses import dataclass, replace

from sheethook.apis.paging import Pager
from sheethook.apis.request import shown_address
from sheethook.config.schema import Config
from sheethook.intake import records
from sheethook.intake.arrivals import Arrival
from sheethook.jobs.poll.dates import Dates
from sheethook.jobs.poll.position import Position
from sheethook.jobs.poll.query import between, moment_at
from sheethook.ops.local_apis import ScratchDatabase, apis_for


@dataclass(frozen=True)
class FirstPage:
    """What a poll's first request gives."""

    request: str  # its method and address, with no secret
    records: list[Arrival]
    has_more: bool
    latest: str | None  # the latest `since` on the page


def first_page(
    config: Config, name: str, scratch_database: ScratchDatabase, *, local: bool
) -> FirstPage:
    """Ask the API for the page that a first run would begin with, or raise UserError."""
    poll = config.sources[name].poll
    assert poll
    with apis_for(config, poll, scratch_database, local=local) as apis:
        pager = Pager(apis, poll)
        dates = Dates(poll, apis.http.clock.now())
        position = dates.first_query(Position(), reached=None)
        query = between(poll, position.start, position.end)
        request = pager.request(position, query)
        page = pager.read(position, query)
        if dates.needs_next_page(position, page.items):
            page.refuse_unread_pages()
        position = dates.after_page(page.next, page.items, repeats=False)
        dates.require_times(position)
    found = records.on_page(config.sources[name], page.items)
    return FirstPage(
        request=f"{request.method} {shown_address(poll, request)}",
        records=[replace(record, received_at=dates.now) for record in found],
        has_more=not position.ended,
        latest=moment_at(position.latest).isoformat(" ", "seconds") if position.latest else None,
    )
