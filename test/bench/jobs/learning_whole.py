"""GraphSAGE on every address, against PyTorch Geometric."""
# packages: pytorch-cpu pytorch_geometric gensim scikit-learn

import learners


def run(bench):
    ledger = bench.data().ledger()
    ours = bench.sqlite(ledger, "SELECT count(embedding) FROM node_embeddings('token');", runs=1)
    rival = learners.fastest(
        bench, learners.graphsage, learners.Graph(ledger, "true"), 200, timed=4
    )
    bench.same("GraphSAGE's nodes", ours.answer, [[len(rival.answer)]])
    bench.faster("GraphSAGE, whole graph; PyG, from 4 of 200 epochs", ours, rival, 5)
    bench.at_most("its memory", ours.megabytes, 1000 * max(bench.scale, 1), " MB")
