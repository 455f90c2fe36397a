"""node2vec on the core of 10,000 addresses, against gensim, which is handed its walks."""
# packages: pytorch-cpu pytorch_geometric gensim scikit-learn

import learners

CORE = "top_n = 10000"


def run(bench):
    ledger = bench.data().ledger()
    sql = f"SELECT count(embedding) FROM node_embeddings('token', 'node2vec') WHERE {CORE};"
    ours = bench.sqlite(ledger, sql, runs=2)
    walks = learners.walks(learners.Graph(ledger, CORE))
    model = learners.skipgram(walks)
    rival = bench.rival(lambda: learners.train_skipgram(model, walks, epochs=1), runs=1)
    bench.same("node2vec's nodes", ours.answer, [[len(rival.answer)]])
    bench.faster("node2vec; gensim, from 1 of 5 passes", ours, learners.scaled(rival, 5), 4)
