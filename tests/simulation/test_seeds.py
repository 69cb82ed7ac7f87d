"""Replay a failure with: python -m tests.simulation --seed N"""

import os
import subprocess
import sys

import pytest

from tests.simulation.seeded import TROUBLES, Run
from tests.support.paths import ROOT

# A change to the calls that the product makes sends a seed down another path, so each fault that
# these found in a repair also has a test of its own, in test_layout.py or test_upsert.py.
ONCE_FAILED = [
    *(36, 55, 142, 196, 973, 1166, 1178, 1587, 2781, 3471, 3899, 4167),
    *(4294, 4609, 5419, 5660, 7234, 8075, 8346, 9132, 9453, 9863, 9885),
    *(32, 20262, 20293, 20404, 20416, 20950, 21019, 21043, 21342, 22386),
    *(22843, 23101, 23111, 23371, 23570, 23925, 23990, 30433, 40551, 40659, 41823),
    *(50144, 60914, 282, 72022, 4037, 4138, 4186, 4662, 4925, 7070, 7466, 7509),
    *(8071, 8728, 9363, 9472, 9892),
]


@pytest.mark.parametrize("seed", ONCE_FAILED)
def test_a_seed_that_once_failed_passes(seed):
    assert Run(seed).violations() == []


@pytest.mark.parametrize("first", [0, 100])
def test_a_hundred_seeds_pass_and_between_them_meet_every_trouble_in_both_worlds(first):
    met = set()
    for seed in range(first, first + 100):
        run = Run(seed)
        assert run.violations() == [], f"seed {seed}"
        met |= {(name, run.isolated) for name in run.struck if name != "outage"}
    everyday = (TROUBLES.keys() - {"outage"}) | {"merged tables", "lookups", "shared batch"}
    everyday |= {"shared commit", "partial failure", "stored position", "shared pinning"}
    assert met == {(name, isolated) for name in everyday for isolated in (True, False)}


def test_a_seed_replays_call_for_call_in_another_process():
    def calls(hash_seed):
        command = [sys.executable, "-m", "tests.simulation", "--seed", "55"]
        environ = os.environ | {"PYTHONHASHSEED": hash_seed}
        printed = subprocess.check_output(command, cwd=ROOT, env=environ, text=True)
        return [line.partition('"time"')[0] for line in printed.splitlines()]

    first = calls("1")
    assert len(first) > 200
    assert calls("2") == first
