-- BigQuery: every holder's balance at the start of a UTC day, for import_balances with that as_of.
-- Parameters: token (its address), until (the day), minter (the sender of mints; usually 0x00...00).
WITH transfers AS (
  SELECT from_address, to_address,
         -- A BIGNUMERIC holds 38 whole digits, and a sum that overflows is an error.
         IF(REGEXP_CONTAINS(value, r'^[0-9]{1,38}$'), CAST(value AS BIGNUMERIC),
            ERROR(CONCAT('value must be exact base units of at most 38 digits, not ',
                         COALESCE(value, 'NULL')))) AS units
  FROM `bigquery-public-data.crypto_ethereum.token_transfers`
  WHERE token_address = LOWER(@token) AND block_timestamp < TIMESTAMP(@until)
),
changes AS (
  SELECT to_address AS address, units AS change FROM transfers
  UNION ALL
  SELECT from_address, -units FROM transfers
),
balances AS (
  SELECT address, SUM(change) AS units FROM changes GROUP BY address
)
SELECT LOWER(@token) AS token_address, address,
       IF(units > 0, CAST(units AS STRING),
          ERROR(CONCAT(address, ' goes below zero: it is the minter, or transfers are missing')))
         AS raw_balance
FROM balances
WHERE units > 0 OR (units < 0 AND address <> LOWER(@minter))
