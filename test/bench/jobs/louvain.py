"""Communities, against DuckDB's edge sums and NetworKit's parallel Louvain method."""

# packages: python-igraph networkit
import networkit
import numpy as np

import graphs


def undirected(graph):
    pairs = np.unique(np.sort(graph.edges, axis=1), axis=0)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]].astype(np.uint64)
    network = networkit.Graph(len(graph.addresses))
    network.addEdges((pairs[:, 0].copy(), pairs[:, 1].copy()))
    return network


def compare(bench, graph):
    network = undirected(graph)
    rival = bench.rival(lambda: networkit.community.PLM(network).run().getPartition())
    modularity = networkit.community.Modularity().getQuality(rival.answer, network)
    for method in ("louvain", "leiden"):
        ours = bench.sqlite(
            graph.path, f"SELECT * FROM graph_communities('token', '{method}') LIMIT 1;"
        )
        job = f"{method}, {graph.name}"
        if method == "louvain":
            bench.faster(f"{job}; NetworKit", ours, graph.after_summing(rival), target=2)
        bench.at_least(f"{job}: modularity", ours.answer[0][3], modularity - 0.003)


def run(bench):
    for ledger in graphs.ledgers(bench):
        compare(bench, graphs.Graph(bench, ledger))
