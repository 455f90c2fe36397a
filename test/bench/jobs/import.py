"""Importing the plain CSV."""

from importing import SUM, race, typed_csv


def run(bench):
    data = bench.data()
    ours, rival = race(bench, "import CSV", data.transfers, typed_csv(data.transfers), SUM, 3)
    bench.at_most("size of the database; DuckDB's", ours, rival, " MB")
