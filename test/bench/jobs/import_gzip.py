"""Importing gzipped CSV."""

import gzip
import shutil

from datasets import cached
from importing import SUM, race, typed_csv


def gzipped(data):
    def make(path):
        with open(data.transfers, "rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)

    return cached(data.directory / "transfers.csv.gz", make)


def run(bench):
    path = gzipped(bench.data())
    race(bench, "import gzipped CSV", path, typed_csv(path), SUM, 1.2)
