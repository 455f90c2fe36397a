-- Wealth against structural position: do the addresses that hold the tokens also route them?
-- Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM wealth_against_position;
--
-- The specification paper's figures are those for holders at top_n = 10000. A top_n of NULL is the
-- whole graph. A correlation among ten addresses or fewer is NULL.

CREATE VIEW position_scales(top_n) AS VALUES (10000), (NULL);

CREATE VIEW wealth_against_position AS
WITH populations(population) AS (VALUES ('holders'), ('all')),
correlations AS (
    SELECT study.ledger, s.top_n, population, count(balance) AS addresses,
           spearman(balance, counterparties) AS counterparties,
           spearman(balance, betweenness) AS betweenness,
           spearman(balance, pagerank) AS pagerank, max(note) AS note
    FROM study CROSS JOIN position_scales AS s
    CROSS JOIN node_features(study.ledger, s.top_n) CROSS JOIN populations
    WHERE population = 'all' OR balance > 0
    GROUP BY 1, 2, 3)
SELECT ledger, top_n, population, addresses,
       iif(addresses > 10, counterparties, NULL) AS spearman_counterparties,
       iif(addresses > 10, betweenness, NULL) AS spearman_betweenness,
       iif(addresses > 10, pagerank, NULL) AS spearman_pagerank, note
FROM correlations ORDER BY ledger, top_n IS NULL, top_n, population DESC;
