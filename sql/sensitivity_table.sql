-- Table A.1 of the specification paper: the HHI when one choice at a time leaves the main
-- specification. Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM sensitivity_table;
--
-- With several rows in `study`, the tokens stand side by side as they do in the paper.

CREATE VIEW sensitivity_rows(position, choice, specification, layer, population, excluding, period,
                             direction, unit) AS VALUES
  (1, 'Population (balance)', 'All positive balances', 'balance', 'all', 'none', NULL, NULL, 'address'),
  (2, 'Population (balance)', 'Transfer-active only', 'balance', 'active', 'none', NULL, NULL, 'address'),
  (3, 'Address type (balance)', 'All holders', 'balance', 'all', 'none', NULL, NULL, 'address'),
  (4, 'Address type (balance)', 'Excluding burn', 'balance', 'all', 'burn', NULL, NULL, 'address'),
  (5, 'Address type (balance)', 'Excluding burn and issuer', 'balance', 'all', 'burn+issuer', NULL, NULL, 'address'),
  (6, 'Temporal aggregation (flow)', 'Weekly, then averaged', 'flow', NULL, 'burn', 'week', 'out', 'address'),
  (7, 'Temporal aggregation (flow)', 'Pooled over full window', 'flow', NULL, 'burn', 'pooled', 'out', 'address'),
  (8, 'Flow direction', 'Sender-side outflow', 'flow', NULL, 'burn', 'week', 'out', 'address'),
  (9, 'Flow direction', 'Receiver-side inflow', 'flow', NULL, 'burn', 'week', 'in', 'address'),
  (10, 'Entity resolution', 'One address, one participant', 'flow', NULL, 'burn', 'week', 'out', 'address'),
  (11, 'Entity resolution', 'Labelled addresses merged', 'flow', NULL, 'burn', 'week', 'out', 'entity');

-- CROSS JOIN fixes the order of the loops, so each ledger's grid is computed once.
CREATE VIEW sensitivity_table AS
SELECT r.choice, r.specification, study.ledger, g.hhi, g.is_main, g.band, g.band_2010, g.note
FROM study CROSS JOIN spec_grid(study.ledger) g CROSS JOIN sensitivity_rows r
WHERE (g.layer, g.population, g.excluding, g.period, g.direction, g.unit)
   IS (r.layer, r.population, r.excluding, r.period, r.direction, r.unit)
ORDER BY r.position, study.ledger;

-- How far each choice, on its own, moves the HHI.
CREATE VIEW sensitivity_by_choice AS
SELECT ledger, choice, min(hhi) AS low, max(hhi) AS high, max(hhi) / min(hhi) AS ratio
FROM sensitivity_table GROUP BY ledger, choice ORDER BY ledger, ratio DESC;
