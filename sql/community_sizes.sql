-- The sizes of the Louvain communities, as in DANET's Figure 8.
-- Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM community_size_histogram;

CREATE VIEW community_sizes AS
SELECT ledger, community, size, 1.0 * size / sum(size) OVER (PARTITION BY ledger) AS share, modularity
FROM (SELECT DISTINCT study.ledger, community, size, modularity
      FROM study CROSS JOIN graph_communities(study.ledger))
ORDER BY ledger, community;

-- A row for each power of ten that has a community: low <= size < high.
CREATE VIEW community_size_histogram AS
SELECT ledger, low, 10 * low AS high, count(*) AS communities, sum(size) AS addresses,
       sum(share) AS share
FROM (SELECT *, CAST(substr('1000000000', 1, length(size)) AS INTEGER) AS low FROM community_sizes)
GROUP BY ledger, low ORDER BY ledger, low;
