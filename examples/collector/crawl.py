"""Crawls outward from seed wallets. The extension's sample_wallets says whose turn it is."""

import time
from dataclasses import dataclass

from console import Console, time_left
from explorer import Explorer
from store import Store

# They spend nothing, and their histories are endless.
BURN_ADDRESSES = {"0x" + "0" * 40, "0x" + "0" * 36 + "dead"}


@dataclass
class Crawl:
    explorer: Explorer
    store: Store
    console: Console
    actions: list[str]
    last_block: int
    stop_at: set[str]

    def run(self, seeds: list[str], max_wallets: int, max_depth: int) -> dict[str, int]:
        """Gives each wallet of the sample with its depth.

        Once all wallets above a depth are fetched, the sample is right down to that depth.
        """
        fetched = self.stop_at | BURN_ADDRESSES
        sample = dict.fromkeys(seeds, 0)
        while True:
            waiting = [wallet for wallet in sample if wallet not in fetched]
            depth = min((sample[wallet] for wallet in waiting), default=0)
            wallets = [wallet for wallet in waiting if sample[wallet] == depth]
            if not wallets:
                break
            self._fetch_all(wallets, depth)
            fetched.update(wallets)
            sample = self.store.sample(seeds, max_wallets, max_depth)
        self.store.keep_sample(sample)
        return sample

    def _fetch_all(self, wallets: list[str], depth: int) -> None:
        started = time.monotonic()
        for done, wallet in enumerate(wallets):
            left = time_left(started, done, len(wallets)) if done else ""
            for action in self.actions:
                self._fetch(
                    wallet, action, f"depth {depth}: wallet {done + 1:,} of {len(wallets):,}{left}"
                )

    def _fetch(self, wallet: str, action: str, place: str) -> None:
        block = self.store.wallet_block(wallet, action)
        while block <= self.last_block:
            rows, block = self.explorer.history(action, wallet, block, self.last_block)
            sent = [row for row in rows if row["from"].lower() == wallet]
            self.store.add_wallet_rows(wallet, action, sent, block)
            self.console.progress(f"{place}, {self.store.added:,} transfers, at {wallet}")
