#!/usr/bin/python3
"""Fills a chainconc ledger from a JSON-RPC node or an Etherscan-compatible API."""

import sqlite3
import sys
from argparse import Namespace
from typing import Union

from arguments import parse_arguments, read_wallets, without_urls
from console import Console, Failure
from crawl import Crawl
from endpoint import Endpoint
from explorer import Explorer
from follow import Follower
from node import NativeTransfers, Node, TokenLogs
from store import Job, Store, connect

NATIVE_DECIMALS, MOST_DECIMALS = 18, 77


def open_job(args: Namespace, store: Store, source: str, server: Union[Node, Explorer]) -> None:
    def find_decimals() -> int:
        if args.decimals is not None:
            return int(args.decimals)
        if not args.token:
            return NATIVE_DECIMALS
        word = server.decimals(args.token)
        if word in (None, "0x") or int(str(word), 16) > MOST_DECIMALS:
            raise Failure(
                f"{args.token} does not answer decimals(); check the address and the chain, "
                "or give --decimals"
            )
        return int(str(word), 16)

    store.open(Job(source, args.token or "native", args.wrapped, args.from_block), find_decimals)


def follow_node(args: Namespace, endpoint: Endpoint, store: Store, console: Console) -> str:
    if not args.token and args.from_block is None and not store.has_job():
        raise Failure("give --from-block: the coin's transfers are read a block at a time")
    node = Node(endpoint)
    open_job(args, store, f"the collection of chain {node.chain_id()}", node)
    reader: Union[TokenLogs, NativeTransfers] = (
        TokenLogs(node, args.token, args.range) if args.token else NativeTransfers(node, args.range)
    )
    follower = Follower(node, reader, store, console)
    if args.restart:
        follower.undo_orphans(node.head())  # while the hashes that reveal them are still known
    store.resume(args.from_block, args.restart)
    follower.run(args.to_block, args.confirmations, args.poll if args.follow else None)
    last = store.next_block() - 1
    return f"blocks {store.first_block:,} to {last:,}" if last >= store.first_block else "no blocks"


def crawl(args: Namespace, endpoint: Endpoint, store: Store, console: Console) -> str:
    seeds, stop_at = read_wallets(args.seeds, store), set(read_wallets(args.stop_at, store))
    if len(seeds) > args.max_wallets:
        raise Failure(f"there are {len(seeds):,} seeds, which count too; raise --max-wallets")
    explorer = Explorer(endpoint, args.token, args.page_size)
    chain = endpoint.chain_in_url()
    open_job(args, store, f"the crawl of chain {chain}" if chain else "the crawl", explorer)
    store.resume(args.from_block, args.restart)
    behind: int = args.confirmations
    last = store.crawl_end(args.to_block, lambda: explorer.head() - behind)
    actions = ["tokentx"] if args.token else ["txlist"]
    if not args.token and not args.no_internal:
        actions.append("txlistinternal")
    crawler = Crawl(explorer, store, console, actions, last, stop_at)
    sample = crawler.run(seeds, args.max_wallets, args.max_depth)
    return f"{len(sample):,} wallets to depth {max(sample.values())}, up to block {last:,}"


def collect(args: Namespace, endpoint: Endpoint, console: Console) -> None:
    store = Store(connect(args.database, args.extension), args.ledger)
    extent = (crawl if args.command == "crawl" else follow_node)(args, endpoint, store, console)
    summary = f"{args.ledger}: {extent}; {store.row_count():,} transfers, {store.added:,} new"
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in sorted(store.skipped.items()))
    console.clear()
    print(f"{summary}; skipped {skipped}" if skipped else summary)
    for note in store.notes:
        console.say(f"note: {note}")


def main() -> int:
    args = parse_arguments()
    console = Console(args.quiet)
    try:
        endpoint = Endpoint(args.url, console, args.rate, args.retries, args.timeout)
        try:
            collect(args, endpoint, console)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            # A traceback could quote the reply, and the reply the key.
            problem = endpoint.redact(f"{type(error).__name__}: {error}")
            raise Failure(f"a reply is not as expected ({problem}); check the URL") from None
        return 0
    except KeyboardInterrupt:
        console.say("interrupted; run again to resume")
        return 130
    except sqlite3.Error as error:
        console.say(f"chainconc-collect: {args.database}: {error}")
    except (Failure, OSError) as error:
        console.say(f"chainconc-collect: {without_urls(str(error))}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
