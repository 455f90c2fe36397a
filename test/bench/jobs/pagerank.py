"""The top ten by PageRank, against DuckDB's edge sums and igraph's PRPACK."""

# packages: python-igraph
import numpy as np

import graphs


def compare(bench, graph):
    ours = bench.sqlite(graph.path, "SELECT address, score FROM pagerank('token') LIMIT 10;")
    rival_graph = graph.igraph()
    rival_graph.es["amount"] = graph.amounts.tolist()
    rival = bench.rival(lambda: rival_graph.pagerank(weights="amount", implementation="prpack"))
    scores = np.array(rival.answer)
    top = [(graph.addresses[node], scores[node]) for node in np.argsort(-scores)[:10]]
    bench.same("PageRank", [(str(address), score) for address, score in ours.answer], top)
    bench.faster(f"PageRank, {graph.name}; igraph", ours, graph.after_summing(rival), target=2)


def run(bench):
    for ledger in graphs.ledgers(bench):
        compare(bench, graphs.Graph(bench, ledger))
