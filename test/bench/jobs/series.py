"""Series, address activity, the rule layer and deposit addresses, against DuckDB on coded tables."""

from shell import quote

WEEKLY = """SELECT txns, nodes, edges, volume, gini_out, top1_out, hhi_out, gini_in, top1_in, hhi_in,
                   elite_share, top_k_retention, recipients, single_receipt_share
            FROM concentration_series('token', 'flow');"""

SIDE = """SELECT week, 2 * sum(x * (n + 1 - rank)) / (any_value(n) * sum(x))
                       - 1 - 1 / any_value(n) AS gini,
                 sum(x) FILTER (rank <= ceil(n / 100)) / sum(x) AS top1,
                 1e4 * sum(x * x) / sum(x) ** 2 AS hhi,
                 sum(x) FILTER (rank <= 50) / sum(x) AS elite_share,
                 list(id) FILTER (rank <= 50) AS elite
          FROM (SELECT *, row_number() OVER (PARTITION BY week ORDER BY x DESC, id) AS rank
                FROM {side} WHERE x > 0)
          JOIN (SELECT week, count(*) AS n FROM {side} WHERE x > 0 GROUP BY week) USING (week)
          GROUP BY week"""

# The transfers are read once, and everything else comes from their pairs.
RIVAL_WEEKLY = f"""
WITH pairs AS MATERIALIZED (SELECT week, sender, recipient, count(*) AS n, sum(amount) AS x
                            FROM transfers WHERE NOT burn GROUP BY ALL),
     sent AS MATERIALIZED (SELECT week, sender AS id, sum(x) AS x, count(*) AS edges
                           FROM pairs GROUP BY ALL),
     got AS MATERIALIZED (SELECT week, recipient AS id, sum(x) AS x, sum(n) AS receipts
                          FROM pairs GROUP BY ALL),
     sizes AS (SELECT week, sum(receipts) AS txns, count(*) AS recipients, sum(x) AS volume,
                      avg((receipts = 1)::INT) AS single FROM got GROUP BY week),
     senders AS (SELECT week, sum(edges) AS edges, count(*) FILTER (got.id IS NULL) AS only_sent
                 FROM got RIGHT JOIN sent USING (week, id) GROUP BY week),
     o AS ({SIDE.format(side="sent")}), i AS ({SIDE.format(side="got")})
SELECT txns, recipients + only_sent, edges, volume, o.gini, o.top1, o.hhi, i.gini, i.top1, i.hhi,
       o.elite_share,
       if(week > 0, len(list_intersect(o.elite, lag(o.elite) OVER (ORDER BY week))) / 50, NULL),
       recipients, single
FROM sizes JOIN senders USING (week) JOIN o USING (week) JOIN i USING (week) ORDER BY week"""

FACTS = """transfers, transfers_out, transfers_in, amount_out, amount_in, counterparties,
           counterparties_out, counterparties_in, first_seen, last_seen, balance"""

RIVAL_ACTIVITY = """
WITH pairs AS MATERIALIZED (
         SELECT sender, recipient, count(*) AS n, sum(amount) AS x, min(time) AS t0, max(time) AS t1
         FROM transfers GROUP BY ALL),
     ends AS (SELECT sender AS id, recipient AS other, 1 AS sent, n, x, t0, t1 FROM pairs UNION ALL
              SELECT recipient, sender, 0, n, x, t0, t1 FROM pairs),
     facts AS (
         SELECT id, sum(if(id = other, n * sent, n)) AS transfers, sum(n * sent) AS transfers_out,
                sum(n * (1 - sent)) AS transfers_in, sum(x * sent) AS amount_out,
                sum(x * (1 - sent)) AS amount_in,
                count(DISTINCT other) FILTER (other <> id) AS counterparties,
                count(*) FILTER (sent = 1 AND other <> id) AS counterparties_out,
                count(*) FILTER (sent = 0 AND other <> id) AS counterparties_in,
                min(t0) AS t0, max(t1) AS t1
         FROM ends GROUP BY id),
     moves AS (SELECT sender AS id, time, rowid AS place, -amount AS x FROM transfers
               WHERE sender <> recipient UNION ALL
               SELECT recipient, time, rowid, amount FROM transfers WHERE sender <> recipient),
     peaks AS (SELECT id, greatest(max(net), 0) - sum(x) AS fall
               FROM (SELECT id, x, sum(x) OVER (PARTITION BY id ORDER BY time, place
                                                ROWS UNBOUNDED PRECEDING) AS net FROM moves)
               GROUP BY id),
     activity AS (
         SELECT *, make_timestamp(t0 * 1000000)::TEXT AS first_seen,
                make_timestamp(t1 * 1000000)::TEXT AS last_seen
         FROM facts JOIN addresses USING (id) {peaks})
"""
WITH_PEAKS = "LEFT JOIN peaks USING (id)"
PEAK = "balance + if(address = '0x' || repeat('0', 40), 0, coalesce(fall, 0))"

RIVAL_RULES = """
WITH cohorts(place) AS (VALUES (0), (1), (2)),
     large AS (SELECT place, balance, id, sum(balance) OVER (PARTITION BY place ORDER BY balance DESC
                                                             ROWS UNBOUNDED PRECEDING) AS votes
               FROM addresses, cohorts
               WHERE balance >= 4000 AND (place < 1 OR NOT (burn OR issuer))
                     AND (place < 2 OR kind IS DISTINCT FROM 'exchange')),
     eligible AS (SELECT id FROM addresses WHERE balance >= 2500000),
     moved AS (SELECT sender AS id FROM transfers WHERE NOT burn AND sender IN (FROM eligible) UNION
               SELECT recipient FROM transfers WHERE NOT burn AND recipient IN (FROM eligible))
SELECT 1 + count(*) FILTER (votes < 40000000), count(*) FILTER (balance >= 2500000),
       sum(balance) FILTER (balance >= 2500000) / (SELECT sum(balance) FROM addresses),
       count(*) FILTER (balance >= 2500000 AND id NOT IN (FROM moved))
FROM large GROUP BY place ORDER BY place"""

RIVAL_DEGREES = """
WITH pairs AS MATERIALIZED (SELECT DISTINCT week, sender, recipient FROM transfers
                            WHERE sender <> recipient),
     degrees AS (SELECT week, 'out' AS side, count(*) AS degree FROM pairs GROUP BY week, sender
                 UNION ALL SELECT week, 'in', count(*) FROM pairs GROUP BY week, recipient)
SELECT week + 1, side, degree, count(*) FROM degrees GROUP BY ALL ORDER BY 1, 2 DESC, 3"""


def race(bench, job, ledger, ours, db, rival, target, tolerance=1e-9):
    ours = bench.sqlite(ledger, ours)
    rival = bench.rival(lambda: db.execute(rival).fetchall(), runs=max(1, bench.runs // 3))
    bench.same(job, ours.answer, rival.answer, tolerance)
    bench.faster(f"{job}; DuckDB", ours, rival, target)


def activity(bench, data, db):
    for name, peaks, ours, theirs in ("", "", "", ""), (
        " with peaks",
        WITH_PEAKS,
        ", peak_balance",
        f", {PEAK}",
    ):
        race(
            bench,
            f"address_activity{name}, busiest 1,000",
            data.ledger(),
            f"SELECT address, {FACTS}{ours} FROM address_activity('token') LIMIT 1000;",
            db,
            RIVAL_ACTIVITY.format(peaks=peaks)
            + f"""SELECT address, {FACTS}{theirs} FROM activity
                  ORDER BY transfers DESC, address LIMIT 1000""",
            target=5,
            tolerance=1e-5,
        )
    totals = """count(*), sum(transfers), sum(amount_out), sum(amount_in), sum(counterparties),
                min(first_seen), sum(balance), sum({})"""
    race(
        bench,
        "address_activity with peaks, every row",
        data.ledger(),
        f"SELECT {totals.format('peak_balance')} FROM address_activity('token');",
        db,
        RIVAL_ACTIVITY.format(peaks=WITH_PEAKS) + f"SELECT {totals.format(PEAK)} FROM activity",
        target=5,
    )


def ownership(bench, data):
    dated = data.sqlite(
        f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
            SELECT import_transfers('token', {quote(data.transfers)});
            SELECT import_balances('token', {quote(data.balances)}, 'as_of=2026-06-25');""",
    )
    figures = "participants, gini, hhi, nakamoto, top10_share, top1pct_share"
    daily = bench.sqlite(
        dated, f"SELECT {figures} FROM concentration_series('token') WHERE period = 'day';"
    )
    one = bench.sqlite(
        dated, f"SELECT {figures} FROM concentration('token') WHERE until = '2026-05-20';"
    )
    bench.same("daily ownership", [len(daily.answer), daily.answer[54]], [91, one.answer[0]], 1e-12)
    bench.within("91 daily ownership snapshots; one", daily, one, limit=5)


def deposits(bench, data):
    found = bench.sqlite(
        data.ledger(),
        "SELECT address, entity FROM deposit_clusters('token') WHERE inferred;",
        runs=1,
    )
    rows = [line.split(",") for line in data.planted.read_text().splitlines()]
    planted = {(address, group) for address, role, group in rows if role == "deposit"}
    right = len(planted & set(map(tuple, found.answer)))
    bench.at_least("deposit_clusters, precision", right / len(found.answer), 0.95)
    bench.at_least("deposit_clusters, recall", right / len(planted), 0.99)


def run(bench):
    data = bench.data()
    db, ledger = data.duckdb(), data.ledger()
    race(bench, "weekly flow series", ledger, WEEKLY, db, RIVAL_WEEKLY, target=5)
    ownership(bench, data)
    activity(bench, data, db)
    rules = """SELECT nakamoto, eligible, eligible_share, inactive
               FROM rule_layer('token', 40000000, 2500000);"""
    race(bench, "rule_layer", ledger, rules, db, RIVAL_RULES, target=2)
    degrees = """SELECT window_number, direction, degree, addresses
                 FROM degree_distribution('token', 'week') WHERE degree > 0;"""
    race(bench, "weekly degree distributions", ledger, degrees, db, RIVAL_DEGREES, target=2)
    deposits(bench, data)
