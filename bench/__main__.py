"""python -m bench [PART ...]"""

import logging
import os
import platform
import sys
import time

from bench import (
    archive,
    backlog,
    bill,
    commands,
    faults,
    fetches,
    importing,
    jobs,
    latency,
    lookups,
    messages,
    poll,
    positions,
    push,
    receiving,
    scaling,
    sources,
    steady,
    summary,
)
from sheethook import logs

PARTS = {
    "webhooks": receiving.webhooks,
    "cold": receiving.cold_start,
    "steady": steady.batch,
    "positions": positions.measure,
    "backlog": backlog.measure,
    "scaling": scaling.measure,
    "summary": summary.measure,
    "archive": archive.measure,
    "import": importing.measure,
    "lookups": lookups.measure,
    "poll": poll.measure,
    "fetches": fetches.measure,
    "messages": messages.measure,
    "push": push.measure,
    "jobs": jobs.measure,
    "commands": commands.measure,
    "sources": sources.measure,
    "latency": latency.measure,
    "faults": faults.measure,
    "bill": bill.measure,
}
# Each of these takes minutes, and runs only if it is named.
LARGE_PARTS = {
    "archive-large": archive.measure_largest,
    "faults-large": faults.measure_largest,
    "import-large": importing.measure_largest,
    "poll-large": poll.measure_largest,
}


def main(chosen: list[str]) -> None:
    parts = PARTS | LARGE_PARTS
    if unknown := set(chosen) - parts.keys():
        sys.exit(f"No such part: {', '.join(unknown)}. The parts are {', '.join(parts)}.")
    logs.output.setLevel(logging.CRITICAL)
    print(f"Local stand-ins, not Google. {os.cpu_count()} cores, {platform.machine()}.")
    for name in chosen or PARTS:
        began = time.monotonic()
        print(f"\n{name}", flush=True)
        for line in parts[name]():
            print(f"  {line}", flush=True)
        print(f"  ({time.monotonic() - began:.0f} s)")


if __name__ == "__main__":
    main(sys.argv[1:])
