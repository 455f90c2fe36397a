-- Trino and Dune: every holder's balance at the start of a UTC day, for import_balances with that
-- as_of.
-- Parameters: token (its address), until (the day), minter (the sender of mints; usually 0x00...00).
WITH transfers AS (
  SELECT "from" AS sender, "to" AS recipient, CAST(value AS varchar) AS digits
  FROM erc20_ethereum.evt_Transfer
  WHERE contract_address = from_hex(substr('{{token}}', 3))
    AND CAST(evt_block_time AS timestamp) < TIMESTAMP '{{until}}'
),
checked AS (
  -- A double has lost digits already, and its text does not pass. A sum that overflows is an error.
  SELECT sender, recipient,
         CAST(IF(regexp_like(digits, '^[0-9]{1,38}$'), digits,
                 fail('value must be exact base units of at most 38 digits, not '
                      || coalesce(digits, 'NULL'))) AS decimal(38, 0)) AS units
  FROM transfers
),
balances AS (
  SELECT '0x' || lower(to_hex(holder)) AS address, sum(change) AS units
  FROM checked
  CROSS JOIN UNNEST(ARRAY[recipient, sender], ARRAY[units, -units]) AS sides (holder, change)
  GROUP BY holder
)
SELECT lower('{{token}}') AS token_address, address,
       IF(units > 0, CAST(units AS varchar),
          fail(address || ' goes below zero: it is the minter, or transfers are missing'))
         AS raw_balance
FROM balances
WHERE units > 0 OR (units < 0 AND address <> lower('{{minter}}'))
