-- Closure per community: how much of what its members pay stays among them.
-- Name the ledger first, then read this file:
--
--   CREATE VIEW study AS SELECT 'uni' AS ledger;
--   SELECT * FROM community_closure LIMIT 20;
--
-- A community is chosen for having many edges inside, so some closure is to be expected. `lift` is
-- the closure over that of a random set of the same size; look for small communities with both high.

CREATE VIEW community_closure AS
SELECT study.ledger, community, count(*) AS size, closure_score(study.ledger, address) AS closure,
       closure_lift(study.ledger, address) AS lift
FROM study CROSS JOIN graph_communities(study.ledger)
GROUP BY study.ledger, community ORDER BY study.ledger, closure DESC, community;
