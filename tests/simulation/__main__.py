"""The long runs: python -m tests.simulation --help"""

import argparse
import sys
from collections import Counter

from tests.simulation import archiving
from tests.simulation.every_call import STORIES, describe, next_faults, tell
from tests.simulation.jobs import JOBS
from tests.simulation.runner import quiet, run_all
from tests.simulation.seeded import Run

STRIDE = 23


def run_seed(seed):
    run = Run(seed)
    found = [f"seed {seed}: {violation}" for violation in run.violations()]
    world = "runs with isolated writes" if run.isolated else "runs with unisolated writes"
    events = {event.id for event in run.stage.sent.values()}
    return found, run.struck + run.upheavals + Counter({world: 1, "events": len(events)})


def run_archiving_seed(seed):
    run = archiving.Run(seed)
    return [f"archiving, seed {seed}: {violation}" for violation in run.violations()], run.struck


def run_pairs(case):
    """Each fault alone, and with an even sample of second ones, in which the ways take turns."""
    story, first = case
    seconds = next_faults(story, first)[first[0] % STRIDE :: STRIDE]
    cases = [(first,), *((first, second) for second in seconds)]
    found = [
        f"{describe(story, *faults)}: {v}" for faults in cases for v in tell(story, *faults)[1]
    ]
    name = story.__name__
    return found, Counter({f"first faults, {name}": 1, f"pairs of faults, {name}": len(seconds)})


def run_job_fault(case):
    story, fault = case
    found = [f"{describe(story, fault)}: {violation}" for violation in tell(story, fault)[1]]
    return found, Counter({f"faults, {story.__name__}": 1})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, help="replay one seed, with its calls and its log")
    parser.add_argument("--pairs", action="store_true", help="fail each recovery too")
    parser.add_argument("--jobs", action="store_true", help="fail each call of each long job")
    parser.add_argument("--archiving", action="store_true", help="run the seeds of archiving")
    options = parser.parse_args()
    if options.seed is not None:
        found = Run(options.seed, trace=print).violations()
        print(*found or ["passed"], sep="\n")
        return found
    if options.jobs:
        quiet()
        return run_all(run_job_fault, [(job, fault) for job in JOBS for fault in next_faults(job)])
    if options.pairs:
        quiet()
        return run_all(run_pairs, [(s, first) for s in STORIES for first in next_faults(s)])
    function = run_archiving_seed if options.archiving else run_seed
    return run_all(function, range(options.first, options.first + options.seeds))


if __name__ == "__main__":
    sys.exit(1 if main() else 0)
