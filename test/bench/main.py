"""Times chainconc against its rivals: make bench B='grid aggregates --scale 10'"""

import argparse
import importlib
import sys
from pathlib import Path

from harness import Bench


ONLY_BY_NAME = ["doors", "scale"]  # each takes many minutes


def main():
    known = sorted(path.stem for path in Path(__file__).parent.glob("jobs/*.py"))
    parser = argparse.ArgumentParser(prog="test/bench/run", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"some of {', '.join(known)}")
    parser.add_argument("--shape", default="link", choices=["link", "uni", "busy", "sample"])
    parser.add_argument("--scale", default=1, type=float)
    parser.add_argument("--seed", default=42, type=int, help="of the generated ledgers")
    parser.add_argument("--only", help="for doors: function names, between commas")
    parser.add_argument("--runs", type=int, help="the best of how many; default 5, or 2 if large")
    options = parser.parse_args()
    for name in set(options.jobs) - set(known):
        parser.error(f"no job {name}; there are {', '.join(known)}")

    bench = Bench(options)
    try:
        for name in options.jobs or [job for job in known if job not in ONLY_BY_NAME]:
            print(f"running {name}", file=sys.stderr)
            importlib.import_module(f"jobs.{name}").run(bench)
    finally:
        bench.print_table()
    return 0 if bench.all_met() else 1


if __name__ == "__main__":
    sys.exit(main())
