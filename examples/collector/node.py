"""A JSON-RPC node, and the two ways to read a stretch of its chain."""

import json
from dataclasses import dataclass
from typing import Any, Optional

from console import Failure
from endpoint import Endpoint, RateLimited, Refused, Setback, Window, setback_for

Json = dict[str, Any]

# Transfer, and the Deposit and Withdrawal by which WETH mints and burns.
TOPICS = [
    "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef",
    "0xe1fffcc4923d04b559f4d29a8bfc6cda04eb5b0d3c460751c2402c5c5cc9109c",
    "0x7fcf532c15f0a6db0bd6d0e038bea71d30d808c7d98cb3bf7268a95bf5081b65",
]
DECIMALS_CALL = "0x313ce567"


@dataclass
class Stretch:
    """Consecutive blocks: their transfers, and the headers to remember, the last block's last."""

    records: list[Json]
    headers: list[Json]


def require_one_chain(agrees: bool) -> None:
    if not agrees:
        raise Setback("the chain changed between two requests")


def result_of(reply: Json) -> Any:
    error = reply.get("error")
    if error:
        complaint = json.dumps(error, ensure_ascii=False)
        code = error.get("code") if isinstance(error, dict) else None
        if code == 429:
            raise RateLimited(complaint)
        raise setback_for(complaint)
    if "result" not in reply:
        raise Refused(f"this is no JSON-RPC reply: {json.dumps(reply, ensure_ascii=False)}")
    if reply["result"] is None:
        raise Setback("the node does not have that block")
    return reply["result"]


class Node:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.batch = Window(25, 100)

    def ask(self, method: str, calls: dict[int, list[Any]]) -> dict[int, Any]:
        """One request. Gives the results of the calls that succeeded, if any did."""
        body = [{"jsonrpc": "2.0", "id": i, "method": method, "params": calls[i]} for i in calls]
        replies = self.endpoint.request(body=body if len(body) > 1 else body[0])
        results, setback = {}, Setback("the reply answers none of the calls")
        for reply in replies if isinstance(replies, list) else [replies]:
            try:
                result = result_of(reply)
                if reply.get("id") in calls:
                    results[reply["id"]] = result
            except Setback as error:
                setback = error
        if not results:
            raise setback
        return results

    def call_each(self, method: str, calls: list[list[Any]]) -> list[Any]:
        waiting, results = dict(enumerate(calls)), {}

        def attempt() -> dict[int, Any]:
            return self.ask(method, dict(list(waiting.items())[: self.batch.take(len(waiting))]))

        while waiting:
            for i, result in self.endpoint.persist(method, attempt, self.batch).items():
                results[i] = result
                del waiting[i]
            self.batch.widen()
        return [results[i] for i in range(len(calls))]

    def call(self, method: str, *params: Any) -> Any:
        return self.call_each(method, [list(params)])[0]

    def call_if_served(self, method: str, *params: Any) -> Any:
        """As `call`, but None where the node refuses."""

        def attempt() -> Any:
            try:
                return self.ask(method, {0: list(params)})[0]
            except Refused:
                return None

        return self.endpoint.persist(method, attempt)

    def blocks(self, numbers: list[int], in_full: bool = False) -> list[Json]:
        return self.call_each("eth_getBlockByNumber", [[hex(n), in_full] for n in numbers])

    def header(self, number: int) -> Json:
        return self.blocks([number])[0]

    def head(self) -> int:
        return int(self.call("eth_blockNumber"), 16)

    def chain_id(self) -> int:
        return int(self.call("eth_chainId"), 16)

    def decimals(self, token: str) -> Optional[str]:
        word: Optional[str] = self.call_if_served(
            "eth_call", {"to": token, "data": DECIMALS_CALL}, "latest"
        )
        return word


class TokenLogs:
    """Reads a token's logs, and gives each the time of its block."""

    PLENTY = 2500
    # Some servers cut a reply short at a round number and do not say so.
    SILENT_CAPS = (1000, 5000, 10000)

    def __init__(self, node: Node, token: str, widest: int) -> None:
        self.node, self.token = node, token
        self.window = Window(1000, widest)

    def read(self, first: int, furthest: int) -> Stretch:
        def attempt() -> Stretch:
            last = first + self.window.take(furthest - first + 1) - 1
            # Read before the logs: if it still stands after them, they are of its chain.
            header = self.node.header(last)
            return Stretch(self._logs(first, last), [header])

        stretch = self.node.endpoint.persist("eth_getLogs", attempt, self.window)
        if len(stretch.records) < self.PLENTY:
            self.window.widen()
        self._add_times(stretch.records)
        return stretch

    def _logs(self, first: int, last: int) -> list[Json]:
        blocks = {"fromBlock": hex(first), "toBlock": hex(last)}
        query = {"address": self.token, "topics": [TOPICS], **blocks}
        logs: list[Json] = self.node.ask("eth_getLogs", {0: [query]})[0]
        if len(logs) in self.SILENT_CAPS and last > first:
            raise Refused("the reply may be cut short")
        if not all(first <= int(log["blockNumber"], 16) <= last for log in logs):
            raise Failure("the node sent logs of blocks that were not asked for; use another node")
        return logs

    def _add_times(self, logs: list[Json]) -> None:
        untimed = [log for log in logs if log.get("blockTimestamp") in (None, "0x0")]
        numbers = sorted({int(log["blockNumber"], 16) for log in untimed})
        times = {block["hash"]: block["timestamp"] for block in self.node.blocks(numbers)}
        for log in untimed:
            require_one_chain(log["blockHash"] in times)
            log["blockTimestamp"] = times[log["blockHash"]]


class NativeTransfers:
    """Reads whole blocks. Only receipts say what failed and what contract was created."""

    def __init__(self, node: Node, widest: int) -> None:
        self.node = node
        self.size = widest
        self.has_block_receipts: Optional[bool] = None

    def read(self, first: int, furthest: int) -> Stretch:
        numbers = range(first, min(first + self.size, furthest + 1))
        blocks = self.node.blocks(list(numbers), in_full=True)
        require_one_chain(all(a["hash"] == b["parentHash"] for a, b in zip(blocks, blocks[1:])))
        busy = [block for block in blocks if block["transactions"]]
        receipts = {(r["blockHash"], r["transactionHash"]): r for r in self._receipts(busy)}
        records = []
        for block in busy:
            for transaction in block["transactions"]:
                key = block["hash"], transaction["hash"]
                require_one_chain(key in receipts)
                records.append(self._record(block, transaction, receipts[key]))
        return Stretch(records, blocks)

    def _receipts(self, blocks: list[Json]) -> list[Json]:
        method = "eth_getBlockReceipts"
        if blocks and self.has_block_receipts is None:
            self.has_block_receipts = bool(self.node.call_if_served(method, blocks[0]["number"]))
        if self.has_block_receipts:
            lists = self.node.call_each(method, [[block["number"]] for block in blocks])
            return [receipt for receipts in lists for receipt in receipts]
        hashes = [[each["hash"]] for block in blocks for each in block["transactions"]]
        return self.node.call_each("eth_getTransactionReceipt", hashes)

    @staticmethod
    def _record(block: Json, transaction: Json, receipt: Json) -> Json:
        record = {name: transaction.get(name) for name in ("hash", "nonce", "from", "to", "value")}
        record.update(blockNumber=block["number"], timestamp=block["timestamp"])
        record.update(creates=receipt.get("contractAddress"))
        if receipt.get("status") is not None:
            record.update(status=receipt["status"])
        return record
