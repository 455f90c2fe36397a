"""The command line."""

import argparse
import os
import re
from pathlib import Path
from typing import Callable, NoReturn

from console import Failure
from store import Store

ADDRESS = re.compile(r"\b0x[0-9a-f]{40}\b", re.I)
# Two levels up, in the checkout and once installed.
EXTENSION = Path(__file__).resolve().parent.parent.parent / "libchainconc.so"


def without_urls(text: str) -> str:
    """For messages that quote an argument: a URL may have been typed in its place."""
    return re.sub(r"\w+://\S+", "(a URL)", text)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {without_urls(message)}; see --help\n")


def address(text: str) -> str:
    if not ADDRESS.fullmatch(text.strip()):
        raise argparse.ArgumentTypeError(f"{text} is not 0x and 40 hexadecimal digits")
    return text.strip().lower()


def name(text: str) -> str:
    if not text or "://" in text:
        raise argparse.ArgumentTypeError("a name belongs here; a URL goes after --url")
    return text


def whole(least: int, most: int = 2**53) -> Callable[[str], int]:
    def number(text: str) -> int:
        value = int(text, 16) if text.startswith("0x") else int(text.replace(",", ""))
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return value

    return number


def positive(text: str) -> float:
    if not 0 < float(text) <= 10**6:
        raise argparse.ArgumentTypeError("must be above 0 and at most a million")
    return float(text)


def add_command(
    make: Callable[..., Parser], command: str, summary: str, rate: float
) -> Callable[..., argparse.Action]:
    add = make(command, help=summary, description=summary).add_argument
    add("database", type=name, help="the SQLite file, made if missing")
    add("ledger", type=name, help="the ledger's name, made if missing")
    add("--url", default=os.environ.get("CHAINCONC_URL"), help="default: $CHAINCONC_URL")
    add(
        "--from-block",
        type=whole(0),
        metavar="N",
        help="the first block (0; a new native ledger needs it)",
    )
    add("--to-block", type=whole(0), metavar="N", help="the last block (the confirmed head)")
    add(
        "--confirmations", type=whole(0), default=64, metavar="N", help="blocks to stay behind (64)"
    )
    add("--decimals", type=whole(0, 77), metavar="N", help="of a new ledger (the token's own)")
    add("--restart", action="store_true", help="fetch everything again; adds nothing twice")
    add("--rate", type=positive, default=rate, help=f"requests a second ({rate or 'no limit'})")
    add("--retries", type=whole(0), default=12, metavar="N", help="of a failing request (12)")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for a reply (60)")
    add("--extension", metavar="PATH", help="the path of libchainconc")
    add("--quiet", action="store_true", help="show no progress")
    return add


def add_node_options(add: Callable[..., argparse.Action], widest: int) -> None:
    add("--range", type=whole(1), default=widest, metavar="N", help=f"blocks at once ({widest:,})")
    add("--follow", action="store_true", help="keep waiting for new blocks")
    add("--poll", type=positive, default=12, metavar="SECONDS", help="with --follow (12)")


def parse_arguments() -> argparse.Namespace:
    parser = Parser(prog="chainconc-collect", description="Fills a chainconc ledger from a chain.")
    parser.set_defaults(token=None, wrapped=None)
    make = parser.add_subparsers(dest="command", required=True).add_parser

    add = add_command(make, "token", "a token's transfers, from a JSON-RPC node", 0)
    add("token", type=address, help="the contract's address")
    add("--wrapped", choices=["yes", "no"], help="whether deposits mint and withdrawals burn")
    add_node_options(add, 1_000_000)

    add = add_command(make, "native", "the coin's transfers and block producers, from a node", 0)
    add_node_options(add, 50)

    add = add_command(make, "crawl", "outward from seed wallets, through an Etherscan-like API", 3)
    add("seeds", nargs="+", help="addresses, files of them, or tables with an address column")
    add("--token", type=address, help="a contract's address (the chain's coin)")
    add("--max-wallets", type=whole(1, 10**9), default=1000, metavar="N", help="to admit (1,000)")
    add(
        "--max-depth",
        type=whole(0, 10**9),
        default=10**9,
        metavar="N",
        help="hops from a seed (no limit)",
    )
    add("--stop-at", nargs="+", default=[], metavar="WALLETS", help="not to fetch; given as seeds")
    add("--no-internal", action="store_true", help="leave out the coin that contracts send")
    add("--page-size", type=whole(1, 10000), default=1000, metavar="N", help="rows (1,000)")

    arguments = parser.parse_args()
    if not arguments.url:
        parser.error("there is no default URL: set CHAINCONC_URL or give --url")
    if arguments.to_block is not None and arguments.to_block < (arguments.from_block or 0):
        parser.error("--to-block is before --from-block")
    arguments.extension = arguments.extension or str(EXTENSION)
    return arguments


def addresses_of_lines(source: str, lines: list[str]) -> list[str]:
    """One address to a line, with any other columns; a header and # comments may be there too."""
    cut = [(n, line.partition("#")[0]) for n, line in enumerate(lines, 1)]
    filled = [(n, line) for n, line in cut if line.strip(" \t,;")]
    if filled and "0x" not in filled[0][1].lower():
        del filled[0]
    addresses = []
    for number, line in filled:
        found = ADDRESS.findall(line)
        if len(found) != 1:
            raise Failure(f"{source} line {number} has {len(found)} addresses, and needs one")
        addresses.append(found[0].lower())
    if not addresses:
        raise Failure(f"{source} has no addresses")
    return addresses


def read_wallets(sources: list[str], store: Store) -> list[str]:
    wallets = []
    for source in sources:
        if ADDRESS.fullmatch(source):
            lines = [source]
        elif store.has_table(source):
            lines = store.addresses_in(source)
        elif os.path.exists(source):
            lines = Path(source).read_text("utf-8-sig", errors="replace").splitlines()
        else:
            raise Failure(f"{source} is not an address, a table or a file")
        wallets += addresses_of_lines(source, lines)
    return list(dict.fromkeys(wallets))
