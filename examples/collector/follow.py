"""Keeps a ledger in step with a node's chain."""

import bisect
import time
from typing import Optional, Union

from console import Console, Failure, time_left
from node import NativeTransfers, Node, Stretch, TokenLogs, require_one_chain
from store import Store


class Follower:
    def __init__(
        self, node: Node, reader: Union[TokenLogs, NativeTransfers], store: Store, console: Console
    ) -> None:
        self.node, self.reader, self.store, self.console = node, reader, store, console

    def run(self, last: Optional[int], confirmations: int, poll: Optional[float]) -> None:
        """Collects up to `last` or the confirmed head; with `poll`, waits for further blocks."""
        while True:
            head = self.node.head()
            self.undo_orphans(head)
            target = head - confirmations if last is None else min(head - confirmations, last)
            self._catch_up(head, target)
            if poll is None or (last is not None and self.store.next_block() > last):
                break
            time.sleep(poll)
        if self.store.next_block() <= (self.store.first_block if last is None else last):
            self.console.say(
                f"stopped short: the head is block {head:,}, and the newest {confirmations} "
                "blocks are left for later; see --confirmations and --follow"
            )

    def undo_orphans(self, head: int) -> None:
        """Blocks above `head` are not judged: the node may only be behind."""
        newest = self.store.newest_block(head)
        if newest is None or self._stands(newest):
            return
        known = self.store.blocks(head)
        standing = bisect.bisect_left(known, True, key=lambda block: not self._stands(block))
        first = known[standing - 1][0] + 1 if standing else self.store.first_block
        if known[standing][0] == 0:
            raise Failure("the node has another genesis block than before; use a new ledger")
        undone = self.store.undo_from(first)
        self.console.say(f"reorganisation: undid {undone:,} transfers from block {first:,} on")

    def _stands(self, block: tuple[int, str]) -> bool:
        number, block_hash = block
        return bool(self.node.header(number)["hash"] == block_hash)

    def _catch_up(self, head: int, target: int) -> None:
        started, start = time.monotonic(), self.store.next_block()
        while self.store.next_block() <= target:
            stretch = self.node.endpoint.persist("reading blocks", lambda: self._read(target))
            if stretch is None:
                self.undo_orphans(head)
                continue
            self.store.add_blocks(stretch.records, stretch.headers)
            reached = self.store.next_block() - 1
            done, total = max(reached - start + 1, 1), target - start + 1
            self.console.progress(
                f"block {reached:,} of {target:,} ({done / total:.0%}), "
                f"{self.store.added:,} transfers{time_left(started, done, total)}"
            )

    def _read(self, target: int) -> Optional[Stretch]:
        """The next stretch, or None if the stored blocks are no longer on the chain."""
        stretch = self.reader.read(self.store.next_block(), target)
        before, end = self.store.newest_block(target), stretch.headers[-1]
        if before is not None and not self._stands(before):
            return None
        require_one_chain(self._stands((int(end["number"], 16), end["hash"])))
        return stretch
