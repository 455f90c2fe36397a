"""Importing Etherscan's quoted CSV."""

from importing import race, rewritten
from shell import quote

COLUMNS = """{Txhash: VARCHAR, Blockno: INTEGER, UnixTimestamp: BIGINT, DateTime: TIMESTAMP,
    "From": VARCHAR, "To": VARCHAR, Quantity: 'DECIMAL(38, 18)', Method: VARCHAR}"""

# As Etherscan writes it: every cell quoted, and tokens with thousands separators.
AS_ETHERSCAN = """
SELECT evt_tx_hash AS Txhash, epoch(block_timestamp)::BIGINT // 12 - 123000000 AS Blockno,
       epoch(block_timestamp)::BIGINT AS UnixTimestamp, block_timestamp AS DateTime,
       "from" AS "From", "to" AS "To",
       format('{:,}', (value // 1000000000000000000)::BIGINT) ||
           rtrim(rtrim(format('.{:018d}', (value % 1000000000000000000)::BIGINT), '0'), '.')
           AS Quantity, 'Transfer' AS Method"""


def run(bench):
    path = rewritten(bench.data(), "etherscan.csv", AS_ETHERSCAN, "FORCE_QUOTE *")
    query = f"""FROM read_csv({quote(path)}, header = true, auto_detect = false, thousands = ',',
                              columns = {COLUMNS})"""
    total = "replace(sum(Quantity)::VARCHAR, '.', '')"
    race(bench, "import Etherscan's CSV", path, query, total, 2)
