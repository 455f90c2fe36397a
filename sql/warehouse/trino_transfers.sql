-- Trino and Dune: one token's transfers, summed by sender, recipient and UTC day, for
-- import_transfers.
-- Parameters: token (its address), since and until (days, as '2026-04-01'; until is left out).
WITH transfers AS (
  SELECT "from" AS sender, "to" AS recipient, CAST(evt_block_time AS timestamp) AS moment,
         CAST(value AS varchar) AS digits
  FROM erc20_ethereum.evt_Transfer
  WHERE contract_address = from_hex(substr('{{token}}', 3))
    AND CAST(evt_block_time AS timestamp) >= TIMESTAMP '{{since}}'
    AND CAST(evt_block_time AS timestamp) < TIMESTAMP '{{until}}'
),
checked AS (
  -- A double has lost digits already, and its text does not pass. A sum that overflows is an error.
  SELECT sender, recipient, moment,
         CAST(IF(regexp_like(digits, '^[0-9]{1,38}$'), digits,
                 fail('value must be exact base units of at most 38 digits, not '
                      || coalesce(digits, 'NULL'))) AS decimal(38, 0)) AS units
  FROM transfers
)
SELECT lower('{{token}}') AS token_address,
       '0x' || lower(to_hex(sender)) AS from_address, '0x' || lower(to_hex(recipient)) AS to_address,
       CAST(sum(units) AS varchar) AS raw_amount,
       count(*) AS transfer_count,
       date_diff('second', TIMESTAMP '1970-01-01', max(moment)) AS unix_time
FROM checked
-- Transfers of zero stay apart, because fund flow does not count them.
GROUP BY sender, recipient, date(moment), units = 0
