"""Runs many cases on every core, and reports each failure as soon as it is known."""

import gc
import logging
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from sheethook import logs

PROGRESS_EVERY = 500  # cases
LINES_A_FAILURE = 3


def quiet():
    logs.output.setLevel(logging.CRITICAL)


def run_all(function, cases):
    """Return how many cases failed. `function` returns a case's violations and its counts."""
    began, totals, failed = time.monotonic(), Counter(), 0
    pool = ProcessPoolExecutor(initializer=_prepare)
    try:
        runs = [pool.submit(_run_one, function, case) for case in cases]
        for done, run in enumerate(as_completed(runs), 1):
            found, counts = run.result()
            totals += counts
            failed += bool(found)
            for line in found[:LINES_A_FAILURE]:
                print(line, flush=True)
            if done % PROGRESS_EVERY == 0:
                progress = f"{done:,} of {len(cases):,} done, {failed} failed"
                print(f"{progress}, after {time.monotonic() - began:.0f} s", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    for name, count in sorted(totals.items()):
        print(f"{count:>10,} {name}")
    print(f"{len(cases) - failed} passed, {failed} failed in {time.monotonic() - began:.0f} s")
    return failed


def _prepare():
    """The libraries are large, and the collector need not keep walking them."""
    quiet()
    gc.freeze()
    gc.set_threshold(50_000)


def _run_one(function, case):
    """A case that raises is one failure, and the others still run."""
    try:
        return function(case)
    except Exception:
        return [f"{function.__name__}({case!r}) raised:\n{traceback.format_exc()}"], Counter()
