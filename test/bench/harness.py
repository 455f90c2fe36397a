"""Timing, checking and reporting. A job is a file in jobs/ with a function run(bench)."""

import math
import numbers
import time
from dataclasses import dataclass

from datasets import Dataset
from shell import run_sqlite


@dataclass
class Timing:
    seconds: float
    answer: object  # the shell's rows, or what a rival returned
    megabytes: float = math.nan  # peak resident memory; not measured for rivals


def agree(got, expected, tolerance):
    """Numbers within `tolerance`, relative above 1 and absolute below; sequences item by item."""
    if isinstance(expected, numbers.Real) and isinstance(got, numbers.Real):
        return abs(got - expected) <= tolerance * max(1, abs(expected))
    if any(isinstance(side, (str, type(None), numbers.Real)) for side in (got, expected)):
        return got == expected
    return len(got) == len(expected) and all(agree(a, b, tolerance) for a, b in zip(got, expected))


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


class Bench:
    def __init__(self, options):
        self.shape, self.scale, self.seed = options.shape, options.scale, options.seed
        self.runs = options.runs or (5 if options.scale < 5 else 2)
        self.only = options.only
        self.lines = []

    def data(self, shape=None, scale=None, bigquery=False):
        """The generated ledger that the command line chose, or another."""
        return Dataset(shape or self.shape, scale or self.scale, self.seed, bigquery)

    def sqlite(self, database, sql, before=None, runs=None):
        """The best run of `sql` in a fresh sqlite3 process, start and end included.

        `before` is called ahead of each run, off the clock.
        """
        timings = []
        for _ in range(runs or self.runs):
            if before:
                before()
            timings.append(Timing(*run_sqlite(database, sql)))
        return min(timings, key=lambda timing: timing.seconds)

    def rival(self, function, before=None, runs=None):
        """The best call of `function`, in this process and with its libraries warm."""
        best = math.inf
        for _ in range(runs or self.runs):
            if before:
                before()
            start = time.perf_counter()
            answer = function()
            best = min(best, time.perf_counter() - start)
        return Timing(best, answer)

    def same(self, job, got, expected, tolerance=1e-9):
        """Stops the run unless the answers agree: a wrong answer has no speed."""
        if expected is None or (hasattr(expected, "__len__") and len(expected) == 0):
            raise SystemExit(f"{job}: the reference gave no answer")
        if agree(got, expected, tolerance):
            return
        if isinstance(got, list) and len(got) == len(expected):
            got, expected = next(p for p in zip(got, expected) if not agree(*p, tolerance))
        raise SystemExit(f"{job}: got {str(got)[:1000]}, expected {str(expected)[:1000]}")

    def faster(self, job, ours, rival, target):
        """Reports that we should be at least `target` times as fast as the rival."""
        ratio = rival.seconds / ours.seconds
        self._compare(job, ours, rival, f"{ratio:.2f}x faster", f">= {target:g}x", ratio >= target)

    def within(self, job, ours, baseline, limit):
        """Reports that we should take at most `limit` times as long as the baseline."""
        ratio = ours.seconds / baseline.seconds
        self._compare(
            job, ours, baseline, f"{ratio:.2f}x as long", f"<= {limit:g}x", ratio <= limit
        )

    def at_most(self, job, value, limit, unit=""):
        self._add(
            job, "", "", "", f"{value:.4g}{unit}", f"<= {limit:.4g}{unit}", met=value <= limit
        )

    def at_least(self, job, value, limit, unit=""):
        self._add(
            job, "", "", "", f"{value:.4g}{unit}", f">= {limit:.4g}{unit}", met=value >= limit
        )

    def _compare(self, job, ours, other, result, target, met):
        memory = "" if math.isnan(ours.megabytes) else f"{ours.megabytes:.0f} MB"
        times = duration(ours.seconds), memory, duration(other.seconds)
        self._add(job, *times, result, target, met=met)

    def _add(self, *cells, met):
        self.lines.append((*cells, "met" if met else "MISSED"))

    def all_met(self):
        return all(line[-1] == "met" for line in self.lines)

    def print_table(self):
        title = f"{self.shape}, scale {self.scale:g}"
        lines = [(title, "chainconc", "memory", "rival", "result", "target", ""), *self.lines]
        widths = [max(map(len, column)) for column in zip(*lines)]
        for job, *cells in lines:
            print(job.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
