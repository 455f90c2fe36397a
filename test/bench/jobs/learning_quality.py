"""What the models learn on two real ledgers, against PyTorch Geometric and gensim.

Our mean AUC may fall short of the rival's by no more than twice the pooled standard error of
their difference over seeds (five a side; gensim gets two on Centra, where each takes a minute).
Centra has no labels and Vether very few, so embeddings are judged on the top 5% by
balance (for Centra, a partial history, by net inflow). scikit-learn judges both sides, and also
checks our own classifier.
"""
# packages: pytorch-cpu pytorch_geometric gensim scikit-learn

import numpy as np

import learners
from datasets import CACHE, REAL_DATA, cached, digest
from shell import quote, run_sqlite

SEEDS = range(42, 47)
# The file, its columns, and where balances come from.
LEDGERS = {
    "Vether": ("vether/logs.csv", "'block=#1', 'from=#2', 'to=#3'", "auto"),
    "Centra": ("chartalist-style/networkcentra.txt", "'from=#1', 'to=#2', 'time=#3'", "net"),
}
CORE = "top_n = 10000"


def real_ledger(file, columns):
    sql = f"""CREATE VIRTUAL TABLE token USING ledger(decimals=18);
              SELECT import_transfers('token', {quote(REAL_DATA / 'ledgers' / file)}, {columns}, 'value=#4');
              INSERT INTO address_labels(address, kind)
              VALUES ('0x0111011001100001011011000111010101100101', 'mint');"""
    path = CACHE / f"{digest(sql)}.db"
    return cached(path, lambda draft: run_sqlite(draft, sql))


def compare(bench, job, ours, rivals):
    squares = sum(np.var(side) * len(side) for side in (ours, rivals))
    pooled = squares / (len(ours) + len(rivals) - 2)
    noise = np.sqrt(pooled * (1 / len(ours) + 1 / len(rivals)))
    title = f"{job} has {np.mean(rivals):.3f} ± {np.std(rivals, ddof=1):.3f}"
    bench.at_least(title, np.mean(ours), np.mean(rivals) - 2 * noise)


def our_embeddings(ledger, method):
    sql = f"""SELECT hex(embedding) FROM node_embeddings('token', '{method}', {SEEDS[0]})
              WHERE {CORE} AND seeds = {len(SEEDS)} ORDER BY run_seed, address;"""
    digits = "".join(row[0] for row in run_sqlite(ledger, sql)[1])
    return np.frombuffer(bytes.fromhex(digits), "<f4").reshape(len(SEEDS), -1, 16)


def judge_embeddings(bench, name, ledger, graph, where):
    rich = graph.balances >= np.quantile(graph.balances, 0.95)
    sql = f"""SELECT auc, positives FROM evaluate_representations('token', 'top_balance', 'structural')
              WHERE {where};"""
    plain = learners.cross_validated_auc(graph.inputs, rich)
    bench.same("the classifier", run_sqlite(ledger, sql)[1], [[plain, int(rich.sum())]], 0.02)
    for method, rival, train, seeds in [
        ("graphsage", "PyG", learners.graphsage, SEEDS),
        ("node2vec", "gensim", learners.node2vec, SEEDS if graph.count < 5000 else SEEDS[:2]),
    ]:
        ours = [learners.cross_validated_auc(z, rich) for z in our_embeddings(ledger, method)]
        rivals = [learners.cross_validated_auc(train(graph, seed), rich) for seed in seeds]
        compare(bench, f"{name}, {method} AUC; plain features {plain:.3f}, {rival}", ours, rivals)


def judge_links(bench, name, ledger, graph):
    sql = f"""SELECT auc, baseline_auc FROM link_prediction('token')
              WHERE {CORE} AND every = 100 AND seed IN {tuple(SEEDS)};"""
    ours, baselines = np.transpose(run_sqlite(ledger, sql)[1])
    splits = {seed: learners.Split(graph, seed) for seed in SEEDS}
    products = [split.auc(split.degrees[:, None]) for split in splits.values()]
    bench.same("the degree product", baselines.mean(), np.mean(products), 0.02)
    rivals = [split.auc(learners.vgae(split, seed)) for seed, split in splits.items()]
    compare(bench, f"{name}, VGAE AUC; degree product {baselines.mean():.3f}, PyG", ours, rivals)


def run(bench):
    if not REAL_DATA.is_dir():
        print(f"skipped: no real exports in {REAL_DATA}")
        return
    for name, (file, columns, balances) in LEDGERS.items():
        ledger = real_ledger(file, columns)
        where = f"{CORE} AND balances = '{balances}'"
        graph = learners.Graph(ledger, where)
        judge_embeddings(bench, name, ledger, graph, where)
        judge_links(bench, name, ledger, graph)
