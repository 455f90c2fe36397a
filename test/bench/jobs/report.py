"""The default report: its time and size, and that it shows what the functions give."""

from pathlib import Path

from datasets import scratch
from shell import quote

RANGE = "SELECT low, high FROM spec_range('token') WHERE statistic = 'hhi';"


def run(bench):
    ledger = bench.data().ledger()
    with scratch() as directory:
        path = Path(directory, "report.html")
        ours = bench.sqlite(ledger, f"SELECT write_report('token', {quote(path)});")
        page = path.read_text(encoding="utf-8")
    ranges = [f"<b>{low:,.0f}–{high:,.0f}</b>" for low, high in bench.sqlite(ledger, RANGE).answer]
    bench.same("the verdict", [shown for shown in ranges if shown in page], ranges)
    bench.at_most("report: time", ours.seconds, 2 * max(bench.scale, 1), " s")
    bench.at_most("report: size", len(page.encode()) / 1e6, 1, " MB")
    bench.at_most("report: memory", ours.megabytes, 250 * max(bench.scale, 1), " MB")
