"""An Etherscan-compatible API."""

import json
from typing import Any, Optional

from console import Failure
from endpoint import Endpoint, Setback, setback_for
from node import DECIMALS_CALL, Json, result_of


def block_of(row: Json) -> int:
    return int(row["blockNumber"])


class Explorer:
    def __init__(self, endpoint: Endpoint, token: Optional[str], page_size: int) -> None:
        self.endpoint, self.token, self.page_size = endpoint, token, page_size
        self.longest_page = 0

    def _ask(self, **query: Any) -> Any:
        def attempt() -> Any:
            reply = self.endpoint.request(query)
            if "status" not in reply:
                return result_of(reply)
            if str(reply["status"]) == "1":
                return reply["result"]
            message = str(reply.get("message")).lower()
            if message.startswith("no ") and not reply.get("result"):
                return []
            complaint = json.dumps(reply, ensure_ascii=False)
            raise Setback(complaint) if "timeout" in complaint.lower() else setback_for(complaint)

        return self.endpoint.persist(query["action"], attempt)

    def head(self) -> int:
        try:
            return int(self._ask(module="proxy", action="eth_blockNumber"), 16)
        except Failure as failure:
            raise Failure(f"{failure} (for an API without it, give --to-block)") from None

    def decimals(self, token: str) -> Optional[str]:
        query = {"to": token, "data": DECIMALS_CALL, "tag": "latest"}
        try:
            return str(self._ask(module="proxy", action="eth_call", **query))
        except Failure as failure:
            raise Failure(f"{failure} (for an API without it, give --decimals)") from None

    def _page(self, query: Json, first: int, last: int, size: int, page: int = 1) -> list[Json]:
        rows: list[Json] = self._ask(
            **query, startblock=first, endblock=last, page=page, offset=size
        )
        blocks = [first, *map(block_of, rows), last]
        if blocks != sorted(blocks):
            raise Failure("the API ignores the blocks or the order asked for; use another")
        return rows

    def _whole_block(self, query: Json, block: int, first_page: list[Json]) -> list[Json]:
        size, pages = len(first_page), [first_page]
        while len(pages[-1]) == size:
            pages.append(self._page(query, block, block, size, len(pages) + 1))
            if len(pages) > 100:
                raise Failure(f"the API's pages of block {block:,} do not end; use --stop-at")
        return [row for page in pages for row in page]

    def history(self, action: str, wallet: str, first: int, last: int) -> tuple[list[Json], int]:
        """A wallet's rows in some whole blocks from `first` on, and the block to go on from.

        Page numbers reach only the first 10,000 rows, so each request starts at a block. A plan
        may cap pages below the size asked for, so only one shorter than another is surely the end.
        """
        query = {"module": "account", "action": action, "address": wallet, "sort": "asc"}
        if self.token:
            query["contractaddress"] = self.token
        rows = self._page(query, first, last, self.page_size)
        if not rows or len(rows) < self.longest_page:
            return rows, last + 1
        self.longest_page = len(rows)
        cut = block_of(rows[-1])
        if block_of(rows[0]) < cut:
            return [row for row in rows if block_of(row) < cut], cut
        return self._whole_block(query, cut, rows), cut + 1
