"""The receiver beside a bare function. The two take turns, and each figure is a median."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from operator import truediv
from statistics import median, quantiles
from typing import NamedTuple

from bench import shop
from bench.deployment import Function, Google, connect, pinned_python, post, post_bytes

SOURCES = {"sheethook": "main.py", "bare": "bench/bare.py"}
CONNECTIONS, EACH, ROUNDS, STARTS = 16, 100, 7, 15


class Turn(NamedTuple):
    """What one turn of load measured. Times are in milliseconds, and CPU is for each webhook."""

    rate: float
    p99: float
    cpu: float
    stand_in_cpu: float


def webhooks() -> Iterator[str]:
    for size in shop.SIZES:
        medians = _medians(size)
        for name, turn in medians.items():
            yield (
                f"{size}, {name}: {turn.rate:.0f} a second, p99 {turn.p99:.0f} ms, "
                f"{turn.cpu:.2f} ms of CPU each and {turn.stand_in_cpu:.2f} in the stand-ins"
            )
        ratio = Turn(*map(truediv, medians["sheethook"], medians["bare"]))
        yield f"{size}, ratio: {ratio.rate:.2f} a second, {ratio.p99:.2f} p99, {ratio.cpu:.2f} CPU"


def _medians(size: str) -> dict[str, Turn]:
    turns: dict[str, list[Turn]] = {name: [] for name in SOURCES}
    with (
        closing(Google()) as google,
        google.function("receive") as ours,
        google.function("receive", SOURCES["bare"]) as bare,
        ProcessPoolExecutor(1, get_context("spawn")) as senders,
    ):
        for number in range(ROUNDS + 1):
            numbers = range(number * CONNECTIONS * EACH, (number + 1) * CONNECTIONS * EACH)
            bodies = [json.dumps(shop.SIZES[size](one)).encode() for one in numbers]
            for name, function in zip(SOURCES, (ours, bare), strict=True):
                turns[name].append(_turn(senders, function, bodies))
    medians = {}
    for name, (_warming_up, *measured) in turns.items():
        medians[name] = Turn(*map(median, zip(*measured, strict=True)))
    return medians


def _turn(senders: Executor, function: Function, bodies: list[bytes]) -> Turn:
    cpu, stand_in_cpu = function.cpu_seconds(), time.process_time()
    rate, p99 = senders.submit(_load, function.port, bodies).result()
    cpu = (function.cpu_seconds() - cpu) / len(bodies)
    stand_in_cpu = (time.process_time() - stand_in_cpu) / len(bodies)
    return Turn(rate, p99 * 1e3, cpu * 1e3, stand_in_cpu * 1e3)


def _load(port: int, bodies: list[bytes]) -> tuple[float, float]:
    """From another process than the stand-ins', so that neither waits on the other's threads."""

    def sender(number: int) -> list[float]:
        times = []
        with closing(connect(port)) as connection:
            for body in bodies[number::CONNECTIONS]:
                sent = time.perf_counter()
                post_bytes(connection, body)
                times.append(time.perf_counter() - sent)
        return times

    began = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        times = [one for some in pool.map(sender, range(CONNECTIONS)) for one in some]
    return len(times) / (time.perf_counter() - began), quantiles(times, n=100)[98]


def cold_start() -> Iterator[str]:
    found: dict[str, list[float]] = {name: [] for name in SOURCES}
    pinned_python()
    with closing(Google()) as google:
        for number in range(STARTS):
            for name, source in SOURCES.items():
                began = time.perf_counter()
                with google.function("receive", source) as function:
                    post(connect(function.port), shop.event(number))
                    found[name].append(time.perf_counter() - began)
    ours, bare = map(median, found.values())
    yield f"to the first 200: sheethook {ours:.2f} s, bare {bare:.2f} s, ratio {ours / bare:.2f}"
