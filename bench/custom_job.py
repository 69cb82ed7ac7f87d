"""The custom job of the part `jobs`, which is the example in the docs."""

from sheethook.api import Cursor, Job


def step(job: Job, cursor: Cursor) -> Cursor | None:
    rows = job.rows("Orders", key="ID", after=cursor.get("after", ""))
    job.update("Orders", {key: {"Seen": True} for key in rows}, key="ID")
    return {"after": max(rows)} if rows else None
