-- A grid of one's own: does the flow HHI depend on the window, on dust, or on counting exchanges?
-- Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM own_range;

-- 1. List the choices. Any argument of concentration() can be one.
CREATE VIEW own_choices AS
WITH periods(period) AS (VALUES ('day'), ('week'), ('month')),
     exclusions(excluding) AS (VALUES ('burn'), ('burn+exchange'), ('burn+exchange+dex')),
     floors(min_amount) AS (VALUES (0), (100))
SELECT * FROM periods, exclusions, floors;

-- 2. Join them to the function: one call for each row.
CREATE VIEW own_grid AS
SELECT study.ledger, k.period, k.excluding, k.min_amount, c.participants, c.gini, c.hhi, c.band, c.note
FROM study, own_choices k, concentration(study.ledger, 'flow') c
WHERE c.period = k.period AND c.excluding = k.excluding AND c.min_amount = k.min_amount
  AND c.unit = 'entity';

-- 3. Report the range, not a cell.
CREATE VIEW own_range AS
SELECT ledger, count(hhi) AS cells, min(hhi) AS low, max(hhi) AS high, max(hhi) / min(hhi) AS ratio,
       count(DISTINCT band) > 1 AS verdict_changes
FROM own_grid GROUP BY ledger;
