-- BigQuery: one token's transfers, summed by sender, recipient and UTC day, for import_transfers.
-- Parameters: token (its address), since and until (days, as '2026-04-01'; until is left out).
WITH transfers AS (
  SELECT from_address, to_address, block_timestamp,
         -- A BIGNUMERIC holds 38 whole digits, and a sum that overflows is an error.
         IF(REGEXP_CONTAINS(value, r'^[0-9]{1,38}$'), CAST(value AS BIGNUMERIC),
            ERROR(CONCAT('value must be exact base units of at most 38 digits, not ',
                         COALESCE(value, 'NULL')))) AS units
  FROM `bigquery-public-data.crypto_ethereum.token_transfers`
  WHERE token_address = LOWER(@token)
    AND block_timestamp >= TIMESTAMP(@since) AND block_timestamp < TIMESTAMP(@until)
),
days AS (
  -- Transfers of zero stay apart, because fund flow does not count them.
  SELECT *, DATE(block_timestamp) AS day, units = 0 AS is_zero FROM transfers
)
SELECT LOWER(@token) AS token_address, from_address, to_address,
       CAST(SUM(units) AS STRING) AS raw_amount,
       COUNT(*) AS transfer_count,
       UNIX_SECONDS(MAX(block_timestamp)) AS unix_time
FROM days
GROUP BY from_address, to_address, day, is_zero
