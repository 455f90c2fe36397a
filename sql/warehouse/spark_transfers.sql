-- Spark SQL: one token's transfers, summed by sender, recipient and UTC day, for import_transfers.
-- Parameters: token (its address), since and until (days, as '2026-04-01'; until is left out).
WITH transfers AS (
  SELECT lower(from_address) AS from_address, lower(to_address) AS to_address,
         unix_seconds(block_timestamp) AS unix_time,
         -- A DOUBLE has lost digits already, and its text does not pass.
         CASE WHEN CAST(value AS STRING) RLIKE '^[0-9]{1,38}$' THEN CAST(value AS DECIMAL(38, 0))
              ELSE raise_error(concat('value must be exact base units of at most 38 digits, not ',
                                      coalesce(CAST(value AS STRING), 'NULL')))
         END AS units
  FROM token_transfers
  WHERE lower(token_address) = lower(:token)
    AND block_timestamp >= CAST(concat(:since, ' 00:00:00Z') AS TIMESTAMP)
    AND block_timestamp < CAST(concat(:until, ' 00:00:00Z') AS TIMESTAMP)
)
SELECT lower(:token) AS token_address, from_address, to_address,
       -- Outside ANSI mode, a sum that overflows is NULL.
       coalesce(CAST(sum(units) AS STRING), raise_error('a sum overflows 38 digits')) AS raw_amount,
       count(*) AS transfer_count,
       max(unix_time) AS unix_time
FROM transfers
-- Transfers of zero stay apart, because fund flow does not count them.
GROUP BY from_address, to_address, unix_time DIV 86400, units = 0
