"""Betweenness, against DuckDB's edge sums and igraph, which is slow enough to run only once."""

# packages: python-igraph
import numpy as np

import graphs

PIVOTS = 5000


def top_ten(bench, graph, pivots, runs=None):
    sql = f"SELECT address, score FROM betweenness('token', {pivots}) LIMIT 10;"
    return bench.sqlite(graph.path, sql, runs=runs)


def sampled(bench, graph):
    """igraph draws from all addresses, as the paper does, and a pivot that sends nothing costs it
    little. All of ours send. The draws differ, so both are held against the exact scores."""
    rival_graph, count = graph.igraph(), len(graph.addresses)
    sources = np.random.default_rng(42).choice(count, PIVOTS, replace=False).tolist()
    rival = bench.rival(lambda: rival_graph.betweenness(sources=sources), runs=1)
    ours, exact = top_ten(bench, graph, PIVOTS), top_ten(bench, graph, 0, runs=1)
    highest = exact.answer[0][1]
    theirs = max(rival.answer) * count / PIVOTS / ((count - 1) * (count - 2))
    bench.same("estimates", [ours.answer[0][1] / highest, theirs / highest], [1, 1], tolerance=0.25)
    bench.faster(f"5,000 pivots, {graph.name}; igraph", ours, graph.after_summing(rival), target=10)
    bench.at_most(f"exact, {graph.name}", exact.seconds, 60 * bench.scale**2, " s")


def exact(bench, graph):
    rival_graph, count = graph.igraph(), len(graph.addresses)
    rival = bench.rival(rival_graph.betweenness, runs=1)
    scores = bench.sqlite(graph.path, "SELECT address, score FROM betweenness('token', 0);", runs=1)
    paths = {str(address): score * (count - 1) * (count - 2) for address, score in scores.answer}
    bench.same("exact", [paths[address] for address in graph.addresses], rival.answer)
    ours = top_ten(bench, graph, 0)
    bench.faster(f"exact, {graph.name}; igraph", ours, graph.after_summing(rival), target=30)


def run(bench):
    sampled(bench, graphs.Graph(bench, graphs.generated(bench)))
    sampled(bench, graphs.Graph(bench, graphs.leafless(bench, 20_000)))
    if centra := graphs.centra():
        exact(bench, graphs.Graph(bench, centra))
