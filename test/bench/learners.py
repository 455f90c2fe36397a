"""The papers' models in PyTorch Geometric, gensim and scikit-learn, with our default settings."""

import warnings
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from gensim.models import Word2Vec
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from torch_geometric.nn import VGAE, GCNConv, SAGEConv
from torch_geometric.utils import negative_sampling, to_torch_csr_tensor, to_undirected

from shell import run_sqlite

warnings.filterwarnings("ignore", message=".*[Ss]parse.*")

FEATURES = "in_degree, out_degree, in_amount, out_amount, counterparties, pagerank, betweenness"


class Graph:
    """The graph that the learning functions see under the WHERE clause `where`."""

    def __init__(self, database, where):
        nodes = run_sqlite(
            database,
            f"""SELECT address, balance, {FEATURES} FROM node_features('token')
                WHERE pivots = 500 AND {where} ORDER BY address;""",
        )[1]
        pairs = run_sqlite(database, "SELECT from_address, to_address FROM ledger_edges('token');")[
            1
        ]
        number = {row[0]: i for i, row in enumerate(nodes)}
        edges = [(number[a], number[b]) for a, b in pairs if a in number and b in number]
        self.count = len(nodes)
        self.edges = torch.tensor(sorted(edges)).T.contiguous()
        self.balances = np.array([row[1] for row in nodes], float)
        self.inputs = torch.tensor(scale(np.log1p([row[2:] for row in nodes])), dtype=torch.float32)


def adjacency(edges, count, layout):
    if layout == "scatter":
        return edges
    return to_torch_csr_tensor(edges.flip(0), size=(count, count))


def pair_loss(z, edges, negatives):
    def dots(pairs):
        return (z.index_select(0, pairs[0]) * z.index_select(0, pairs[1])).sum(1)

    return F.softplus(-dots(edges)).mean() + F.softplus(dots(negatives)).mean()


def any_pairs(edges, count):
    """Far quicker than negative_sampling, since it lets a few edges through."""
    return torch.randint(count, edges.shape)


def descend(parameters, rate, epochs, loss):
    optimiser = torch.optim.Adam(parameters, lr=rate)
    for _ in range(epochs):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


def graphsage(graph, seed=0, epochs=200, layout="scatter", sampler=negative_sampling):
    torch.manual_seed(seed)
    layers = torch.nn.ModuleList([SAGEConv(7, 32), SAGEConv(32, 16)])
    links = adjacency(graph.edges, graph.count, layout)

    def encode():
        return layers[1](layers[0](graph.inputs, links).relu(), links)

    def loss():
        return pair_loss(encode(), graph.edges, sampler(graph.edges, graph.count))

    descend(layers.parameters(), 0.01, epochs, loss)
    return encode().detach().numpy()


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.hidden = GCNConv(101, 16, cached=True)
        self.output = GCNConv(16, 16, cached=True)
        for half in self.output.lin.weight.data.chunk(2):
            torch.nn.init.xavier_uniform_(half)

    def forward(self, inputs, links):
        return self.output(self.hidden(inputs, links).relu(), links).chunk(2, dim=1)


class Split:
    """A third of the undirected links held out, beside as many unlinked pairs."""

    def __init__(self, graph, seed=0):
        torch.manual_seed(seed)
        both = to_undirected(graph.edges)
        once = both[:, both[0] < both[1]]
        once = once[:, torch.randperm(once.shape[1])]
        held = int(0.33 * once.shape[1])
        self.count, self.training = graph.count, once[:, held:]
        self.both_ways = to_undirected(self.training)
        self.test = torch.cat([once[:, :held], negative_sampling(both, graph.count, held)], 1)
        self.truth = np.arange(self.test.shape[1]) < held
        self.degrees = torch.bincount(self.both_ways[0], minlength=graph.count)
        self.inputs = F.one_hot(self.degrees.clamp(max=100), 101).float()

    def auc(self, z):
        return roc_auc_score(self.truth, (z[self.test[0]] * z[self.test[1]]).sum(1))


def vgae(split, seed=0, epochs=100, layout="scatter", sampler=negative_sampling):
    torch.manual_seed(seed)
    model = VGAE(Encoder())
    links = adjacency(split.both_ways, split.count, layout)

    def loss():
        z = model.encode(split.inputs, links)
        negatives = sampler(split.training, split.count)
        return pair_loss(z, split.training, negatives) + model.kl_loss() / split.count

    descend(model.parameters(), 0.001, epochs, loss)
    return model.eval().encode(split.inputs, links).detach()


def walks(graph, seed=0):
    """Ten uniform walks of up to 80 nodes from each node, as lists of words."""
    random = np.random.default_rng(seed)
    tails, heads = graph.edges.numpy()
    first = np.searchsorted(tails, np.arange(graph.count + 1))
    steps = np.full((10 * graph.count, 80), -1)
    steps[:, 0] = np.concatenate([random.permutation(graph.count) for _ in range(10)])
    going = np.arange(len(steps))
    for step in range(1, 80):
        going = going[np.diff(first)[steps[going, step - 1]] > 0]
        at = steps[going, step - 1]
        steps[going, step] = heads[random.integers(first[at], first[at + 1])]
    words = [str(node) for node in range(graph.count)]
    return [[words[node] for node in walk if node >= 0] for walk in steps.tolist()]


def skipgram(sentences, seed=0):
    """A model with its vocabulary built, for train_skipgram."""
    workers = torch.get_num_threads()
    model = Word2Vec(vector_size=16, window=10, min_count=0, sg=1, workers=workers, seed=seed)
    model.build_vocab(sentences)
    return model


def train_skipgram(model, sentences, epochs=5):
    model.train(sentences, total_examples=len(sentences), epochs=epochs)
    return model.wv[[str(node) for node in range(len(model.wv))]]


def node2vec(graph, seed=0):
    sentences = walks(graph, seed)
    return train_skipgram(skipgram(sentences, seed), sentences)


def cross_validated_auc(embedding, target):
    classifier = LogisticRegression(class_weight="balanced", max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=42)
    inputs = scale(np.asarray(embedding, float))
    return cross_val_score(classifier, inputs, target, cv=folds, scoring="roc_auc").mean()


def scaled(timing, factor):
    return replace(timing, seconds=timing.seconds * factor)


def fastest(bench, train, data, epochs, timed):
    """The better of the two layouts, with the quick sampler, from `timed` of the epochs."""
    timings = []
    for layout in ("csr", "scatter"):
        train(data, 0, 1, layout, any_pairs)
        # Setting up and the last forward pass are timed apart, and left out.
        idle, busy = (
            bench.rival(lambda: train(data, 0, count, layout, any_pairs), runs=1)
            for count in (0, timed)
        )
        timings.append(replace(busy, seconds=busy.seconds - idle.seconds))
    return scaled(min(timings, key=lambda timing: timing.seconds), epochs / timed)
