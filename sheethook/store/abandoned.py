"""Frees the leases that a stopped process has left."""

from sheethook.cloud.firestore import Database, Put

COLLECTIONS = ("jobs", "spreadsheets", "tokens", "leases")  # whose documents have leases


def free_leases(db: Database) -> None:
    """End every lease, as time would. No worker may be running.

    Whoever takes one next still settles what its holder left open.
    """
    for collection in COLLECTIONS:
        for found in list(db.query(collection, {}, only=["lease_until"], limit=10_000)):
            if found.fields.get("lease_until"):
                db.commit([Put(found.path, {"lease_until": 0.0}, found.version)])
