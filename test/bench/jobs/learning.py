"""GraphSAGE, the VGAE and hidden brokers on the core of 10,000 addresses, against PyTorch Geometric.

Our time runs from the ledger on disk, with features and scoring. The rival's is training alone.
"""
# packages: pytorch-cpu pytorch_geometric gensim scikit-learn

import csv

import learners

CORE = "top_n = 10000"


def run(bench):
    data = bench.data()
    ledger = data.ledger()
    graph = learners.Graph(ledger, CORE)

    sql = f"SELECT count(embedding) FROM node_embeddings('token') WHERE {CORE};"
    ours = bench.sqlite(ledger, sql, runs=3)
    rival = learners.fastest(bench, learners.graphsage, graph, 200, timed=20)
    bench.same("GraphSAGE's nodes", ours.answer, [[len(rival.answer)]])
    bench.faster("GraphSAGE; PyG, from 20 of 200 epochs", ours, rival, 5)

    ours = bench.sqlite(
        ledger, f"SELECT address FROM hidden_brokers('token') WHERE {CORE};", runs=2
    )
    bench.faster("hidden_brokers; ten such trainings", ours, learners.scaled(rival, 10), 7)
    with open(data.planted) as planted:
        routers = {(row["address"],) for row in csv.DictReader(planted) if row["role"] == "router"}
    bench.at_least(
        "routers among them", 100 * len(routers & set(ours.answer)) / len(routers), 75, "%"
    )

    split = learners.Split(graph)
    sql = f"SELECT training_links, * FROM link_prediction('token') WHERE {CORE};"
    ours = bench.sqlite(ledger, sql, runs=3)
    rival = learners.fastest(bench, learners.vgae, split, 100, timed=20)
    bench.same("the VGAE's links", ours.answer[-1][0], split.training.shape[1])
    bench.faster("VGAE; PyG, from 20 of 100 epochs", ours, rival, 5)
