"""Fund flow: the steady state against DuckDB and SciPy, and the methods that build on it."""

import shutil
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

import graphs
from datasets import scratch
from shell import quote, run_sqlite

SEEDS = 1000
GROUPS = 10_000
FEW_STATES = 5000


def solve(system, supply):
    """BiCGSTAB on an incomplete LU, leaves first. Without it, SciPy is far slower or stalls."""
    degrees = np.diff(system.indptr) * np.bincount(system.indices, minlength=len(supply))
    order = np.argsort(degrees, kind="stable")
    system = system[order][:, order]
    factors = linalg.spilu(
        system.tocsc(),
        drop_tol=0.02,
        fill_factor=3,
        permc_spec="NATURAL",
        diag_pivot_thresh=0,
        relax=1,
        panel_size=1,
    )
    inverse = linalg.LinearOperator(system.shape, factors.solve, dtype=float)
    visits = np.empty(len(supply))
    visits[order], _ = linalg.bicgstab(system, supply[order], M=inverse, rtol=1e-11, maxiter=500)
    return visits


def settle(system, pins):
    """A large closed class would fill an LU, and mixes well enough to need no preconditioner."""
    if len(pins) <= FEW_STATES:
        return linalg.spsolve(system.tocsc(), pins)
    return linalg.bicgstab(system.tocsr(), pins, x0=np.full(len(pins), 1e-3), rtol=1e-10)[0]


def long_run(edges, seeds):
    """Iterates on the transient senders alone, and then solves the closed classes."""
    sender, recipient, weight = edges["sender"], edges["recipient"], edges["weight"]
    size = max(sender.max(), recipient.max()) + 1
    sent = np.bincount(sender, weight, size)
    step = weight / sent[sender]
    mass = np.zeros(size)
    if seeds is None:
        mass[sender] = mass[recipient] = 1
    else:
        mass[seeds] = 1
    mass /= mass.sum()

    sends = sent > 0
    senders, number, inner = np.flatnonzero(sends), np.cumsum(sends) - 1, sends[recipient]
    tail, head = number[sender[inner]], number[recipient[inner]]
    inward = sparse.csr_array((step[inner], (head, tail)), shape=(len(senders),) * 2)
    count, component = csgraph.connected_components(inward, connection="strong")
    leaks = np.zeros(count, bool)
    leaks[component[number[sender[~inner]]]] = True
    leaks[component[tail[component[tail] != component[head]]]] = True
    transient = leaks[component]

    system = sparse.eye_array(len(senders), format="csr") - inward * transient
    visits = solve(system.tocsr(), mass[senders])
    leaving = np.zeros(size)
    leaving[senders] = visits * transient
    mass += np.bincount(recipient, leaving[sender] * step, size)
    mass[senders[transient]] = 0

    closed = np.flatnonzero(~transient)
    if len(closed):
        _, first, group = np.unique(component[closed], return_index=True, return_inverse=True)
        pins = np.zeros(len(closed))
        pins[first] = 1
        system = sparse.eye_array(len(closed)) - inward[closed][:, closed] * (1 - pins)[:, None]
        shape = settle(system, pins)
        scale = np.bincount(group, mass[senders[closed]]) / np.bincount(group, shape)
        mass[senders[closed]] = shape * scale[group]
    return mass


def steady_state(bench, ledger, weight, seed_count):
    burn = ledger.column("SELECT id FROM addresses WHERE burn") or [-1]
    moves = f"transfers WHERE sender <> recipient AND amount > 0 AND sender NOT IN {(*burn, -1)}"
    seeds, start = None, "NULL"
    if seed_count:
        order = "count(*) DESC" if seed_count == 1 else "hash(sender)"
        seeds = ledger.column(
            f"SELECT sender FROM {moves} GROUP BY 1 ORDER BY {order} LIMIT {seed_count} OFFSET 1"
        )
        start = quote(
            ledger.column(
                f"SELECT to_json(list(address)) FROM addresses WHERE id IN {(*seeds, -1)}"
            )[0]
        )
    total = "count(*)::DOUBLE" if weight == "count" else "sum(amount)"

    def rival():
        edges = ledger.db.execute(
            f"SELECT sender, recipient, {total} AS weight FROM {moves} GROUP BY ALL"
        ).fetchnumpy()
        mass = long_run(edges, seeds)
        return np.sort(np.partition(mass, -10)[-10:])[::-1].tolist()

    job = f"{ledger.name}: steady_state by {weight} from {seed_count or 'all'}; DuckDB, SciPy"
    ours = bench.sqlite(
        ledger.path, f"SELECT * FROM steady_state('token', {start}, '{weight}') LIMIT 10;"
    )
    best = bench.rival(rival)
    bench.same(job, [row[1] for row in ours.answer], best.answer)
    bench.faster(job, ours, best, 2)


def second_order(bench, ledger):
    first, second = (
        bench.sqlite(
            ledger.path, f"SELECT * FROM steady_state('token', NULL, NULL, {order}) LIMIT 10;"
        )
        for order in (1, 2)
    )
    job = f"{ledger.name}: second order; first order"
    total = bench.sqlite(
        ledger.path, "SELECT sum(probability) FROM steady_state('token', NULL, NULL, 2);", runs=1
    )
    bench.same(job, total.answer, [(1,)])
    bench.within(job, second, first, 4)


def closure(bench, ledger, directory):
    """Groups of three busy senders, against the first of them alone."""
    members = ledger.column(
        f"""SELECT address FROM transfers JOIN addresses ON id = sender GROUP BY 1
            ORDER BY count(*) DESC, address LIMIT {3 * GROUPS}"""
    )
    groups = Path(directory, f"{ledger.name}.db")
    rows = ",".join(f"({i % GROUPS}, {quote(address)})" for i, address in enumerate(members))
    run_sqlite(
        groups,
        f"""CREATE TABLE members(number, address, PRIMARY KEY (number, address)) WITHOUT ROWID;
            INSERT INTO members VALUES {rows};""",
    )
    many, one = (
        bench.sqlite(
            ledger.path,
            f"""ATTACH {quote(groups)} AS g;
                SELECT count(score), sum(score * (number = 0)) FROM (
                    SELECT number, closure_score('token', address) AS score
                    FROM members WHERE number < {count} GROUP BY number);""",
        )
        for count in (GROUPS, 1)
    )
    job = f"{ledger.name}: closure_score of {many.answer[0][0]:,} groups; of one"
    bench.same(job, many.answer[0][1], one.answer[0][1])
    bench.within(job, many, one, 2)


def trace(bench, ledger):
    (seed,) = ledger.column(
        """SELECT address FROM transfers JOIN addresses ON id = sender GROUP BY 1
           ORDER BY count(*) DESC LIMIT 1 OFFSET 1"""
    )
    ours = bench.sqlite(ledger.path, f"SELECT * FROM trace_funds('token', {quote(seed)}) LIMIT 10;")
    balances = bench.sqlite(
        ledger.path, "SELECT * FROM ledger_balances('token', NULL, 'net') LIMIT 10;"
    )
    bench.within(f"{ledger.name}: haircut trace_funds; ledger_balances", ours, balances, 3)


def after_appending(bench, directory):
    """On a ledger of at least the paper's size: 76,855 wallets and 131,245 transfers."""
    data = bench.data("link", 0.125)
    path = Path(directory, "appended.db")

    def append():
        shutil.copy(data.ledger(), path)
        run_sqlite(
            path,
            """INSERT INTO token(from_address, to_address, value, block_timestamp)
               SELECT to_address, from_address, value, '2026-07-01' FROM token LIMIT 1000;""",
        )

    ours = bench.sqlite(path, "SELECT * FROM steady_state('token') LIMIT 10;", append)
    wallets = bench.sqlite(path, "SELECT count(*) FROM steady_state('token');", runs=1).answer[0][0]
    bench.at_most(
        f"steady_state of {wallets:,} wallets after 1,000 new transfers",
        ours.seconds * 1000,
        30,
        " ms",
    )


def run(bench):
    with scratch() as directory:
        for ledger in graphs.ledgers(bench):
            for weight, seed_count in ("count", 0), ("amount", 0), ("count", SEEDS), ("amount", 1):
                steady_state(bench, ledger, weight, seed_count)
            second_order(bench, ledger)
            closure(bench, ledger, directory)
            trace(bench, ledger)
        after_appending(bench, directory)
