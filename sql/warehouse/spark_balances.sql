-- Spark SQL: every holder's balance at the start of a UTC day, for import_balances with that as_of.
-- Parameters: token (its address), until (the day), minter (the sender of mints; usually 0x00...00).
WITH transfers AS (
  SELECT lower(from_address) AS from_address, lower(to_address) AS to_address,
         -- A DOUBLE has lost digits already, and its text does not pass.
         CASE WHEN CAST(value AS STRING) RLIKE '^[0-9]{1,38}$' THEN CAST(value AS DECIMAL(38, 0))
              ELSE raise_error(concat('value must be exact base units of at most 38 digits, not ',
                                      coalesce(CAST(value AS STRING), 'NULL')))
         END AS units
  FROM token_transfers
  WHERE lower(token_address) = lower(:token)
    AND block_timestamp < CAST(concat(:until, ' 00:00:00Z') AS TIMESTAMP)
),
balances AS (
  SELECT address, sum(change) AS units
  FROM transfers
  -- Not -units, which Spark rounds to 34 digits.
  LATERAL VIEW stack(2, to_address, units, from_address, 0 - units) AS address, change
  GROUP BY address
)
SELECT lower(:token) AS token_address, address,
       -- Outside ANSI mode, a sum that overflows is NULL.
       CASE WHEN units IS NULL THEN raise_error('a sum overflows 38 digits')
            WHEN units < 0 THEN raise_error(concat(address, ' goes below zero: ',
                                                   'it is the minter, or transfers are missing'))
            ELSE CAST(units AS STRING)
       END AS raw_balance
FROM balances
WHERE units IS NULL OR units > 0 OR (units < 0 AND address <> lower(:minter))
