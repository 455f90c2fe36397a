-- A job to run each month: append the new exports, compare the months, and print alerts.
--
--   CREATE TABLE study AS SELECT 'uni' AS ledger, 'exports/uni-*.csv' AS inbox;   -- once
--   sqlite3 -bail uni.db '.load libchainconc' '.read sql/monthly_job.sql'
--
-- Files may stay in the inbox, and may overlap: nothing is added twice. Balances need the whole
-- history or a dated snapshot.

CREATE TABLE IF NOT EXISTS monthly_limits AS SELECT 100 AS hhi_rise;

CREATE TABLE IF NOT EXISTS monthly_figures(
  ledger TEXT, layer TEXT, month TEXT, month_end TEXT, participants INTEGER, gini REAL, hhi REAL,
  nakamoto INTEGER, band TEXT, note TEXT, PRIMARY KEY (ledger, layer, month));

CREATE VIEW IF NOT EXISTS monthly_comparison AS
SELECT *, hhi - lag(hhi) OVER months AS hhi_change, lag(band) OVER months AS band_before,
       lag(month) OVER months AS month_before, lead(month) OVER months IS NULL AS is_latest
FROM monthly_figures WINDOW months AS (PARTITION BY ledger, layer ORDER BY month);

-- Balances are compared at the months' ends, and flows between the months themselves.
CREATE VIEW IF NOT EXISTS monthly_alerts AS
SELECT ledger, layer, month, hhi, hhi_change,
       CASE WHEN hhi IS NULL THEN 'no figure: ' || note
            WHEN band <> band_before THEN 'from ' || band_before || ' to ' || band
            ELSE 'the HHI rose by ' || round(hhi_change) END AS alert,
       CASE WHEN hhi_change IS NOT NULL THEN (
         SELECT c.participant
         FROM concentration_change(m.ledger, iif(m.layer = 'flow', m.month_before, m.month),
                                   iif(m.layer = 'flow', m.month, m.month_end), m.layer) c
         WHERE c.period = 'month' AND c.unit = 'entity' AND c.excluding = 'burn'
           AND c.hhi_points * m.hhi_change > 0 LIMIT 1) END AS main_mover
FROM monthly_comparison m
WHERE is_latest AND (hhi IS NULL OR band <> band_before
                     OR hhi_change > (SELECT hhi_rise FROM monthly_limits));

BEGIN;
SELECT ledger, import_transfers(ledger, inbox) FROM study;

-- Late rows can change a past month, so all are measured again. One that has barely begun waits.
DELETE FROM monthly_figures WHERE ledger IN (SELECT ledger FROM study);
INSERT INTO monthly_figures
SELECT study.ledger, s.layer, window_start, window_end, participants, gini, hhi, nakamoto, band, note
FROM study CROSS JOIN concentration_series(study.ledger) s
WHERE s.layer IN ('balance', 'flow') AND s.period = 'month' AND s.unit = 'entity'
  AND s.excluding = 'burn' AND NOT partial;
COMMIT;

SELECT * FROM monthly_alerts;
