import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from scipy.special import logsumexp

import affinet
from affinet._numerics.compilation import kernel
from affinet.blockmodel import degrees
from affinet.blockmodel.evidence.ties import nested_rule
from affinet.blockmodel.hierarchy import agglomerate
from affinet.blockmodel.merging import Rule, merge_gains
from affinet.blockmodel.partition import Partition
from affinet.blockmodel.search import moves
from affinet.blockmodel.search.hard import judge
from affinet.data.networks import as_hierarchy
from tests.multilevel import naive_evidence as naive
from tests.multilevel.cases import (
    any_network,
    anything,
    model_of,
    paper_design,
    planted,
    random_partition,
    seeds,
)


def some_state(seed, most_blocks, as_counts=False):
    rng, network = np.random.default_rng(seed), any_network(seed)
    if as_counts and network.family == "bernoulli":
        network = replace(network, family="poisson")
    is_weighted = network.family == "weighted"
    model = model_of(network, correction=rng.random() < 0.5 or (as_counts and is_weighted))
    partition = model.in_stable_order(random_partition(model, rng, most_blocks))
    return network, model, model.count(partition)


def merges_of(model, state, layer=0):
    return agglomerate(
        model.graph, state.tally, nested_rule(model.graph, state.tally, layer)
    ).merges


def chance_of_degrees(layer):
    ends = [layer.degrees[0][getattr(layer.network, "responded", slice(None))], layer.degrees[1]]
    ends = [layer.degrees[0]] if layer.counts.symmetric else ends
    return sum(degrees._log_chance(*np.unique(end, return_counts=True)) for end in ends)


@given(seeds)
def test_the_evidence_of_one_network_is_the_naive_formula(seed):
    network, model, state = some_state(seed, most_blocks=15)
    (layer,), blocks = model.layers, state.partition.blocks
    expected = naive.of_ties(network, blocks, merges_of(model, state), layer.propensities)
    expected += sum(map(naive.of_blocks, blocks))
    expected += chance_of_degrees(layer) if layer.counts.corrected else 0
    assert judge(model, state.partition).score == pytest.approx(expected, abs=1e-4)


def test_the_nested_form_wins_on_blocks_within_blocks_and_is_the_naive_formula():
    rates = np.kron(np.kron(planted(1, 0.02, 4), planted(1, 0.3, 2)), planted(0.9, 0.4, 2))
    data = affinet.simulate_sbm(320, rates * (rates > 0.1), [1 / 16] * 16)
    model = model_of(data)
    solution = judge(model, Partition.compact(data.blocks[0]))
    blocks, tree = solution.state.partition.blocks, solution.priors.trees[0]
    expected = naive.of_ties(data.networks[0], blocks, tree.merges) + naive.of_blocks(*blocks)
    assert solution.score == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_the_evidence_of_a_chain_is_the_naive_formula(seed):
    data = anything(seed)
    ties = sum(naive.of_ties(n, [z], []) for n, z in zip(data.networks, data.blocks, strict=True))
    links = [*(links.toarray() for links in data.affiliations), None]
    for independent in False, True:
        uppers = [None] * len(links) if independent else [*data.blocks[1:], None]
        found = affinet.partition_evidence(
            data.networks,
            data.affiliations,
            data.blocks,
            independent=independent,
            degree_correction=False,
        )
        blocks = sum(map(naive.of_blocks, data.blocks, links, uppers))
        assert found == pytest.approx(ties + blocks, abs=1e-4)


def partitions(size):
    """Each unlabelled partition once."""
    found = [[0]]
    for _ in range(size - 1):
        found = [[*blocks, q] for blocks in found for q in range(max(blocks) + 2)]
    return np.array(found)


def test_the_evidence_adds_up_to_at_most_one_over_all_networks_and_partitions():
    found = {False: [], True: []}
    for ties in itertools.product([0, 1], repeat=6):
        matrix = np.zeros((4, 4))
        matrix[np.triu_indices(4, 1)] = ties
        network = as_hierarchy([matrix + matrix.T], [], None, None).networks[0]
        for correction, scores in found.items():
            model = model_of(network, correction)
            scores += [judge(model, Partition.compact(blocks)).score for blocks in partitions(4)]
    assert 0.02 < math.exp(logsumexp(found[False])) <= 0.5
    assert math.exp(logsumexp(found[True])) <= 0.5


@pytest.mark.parametrize("seed", range(4))
def test_a_soft_fit_lies_below_the_enumerated_marginal_likelihood(seed):
    (network,) = affinet.simulate_sbm(7, planted(0.9, 0.1, 2), [0.5, 0.5], seed=seed).networks
    scores = [
        naive.of_ties(network, [blocks], []) + naive.of_blocks(blocks)
        for blocks in partitions(7)
        if blocks.max() < 2
    ]
    fit = affinet.fit_sbm(network, range(1, 3), degree_correction=False)
    assert max(scores) - 0.1 < fit.evidence <= logsumexp(scores)


def test_the_chance_of_degrees_is_a_distribution():
    chances = [
        degrees._log_chance(*np.unique(pair, return_counts=True))
        for pair in itertools.product(np.arange(25.0), repeat=2)
    ]
    assert logsumexp(chances) < 0
    drawn = np.random.default_rng(0).geometric(0.1, 5000).astype(float)
    truth = stats.geom.logpmf(drawn, 0.1).sum()
    assert 1.01 * truth < degrees._log_chance(*np.unique(drawn, return_counts=True)) < truth


@given(seeds)
def test_the_evidence_ignores_the_order_of_nodes_and_the_names_of_blocks(seed):
    data, rng = paper_design(seed, directed=[True, False]), np.random.default_rng(seed)
    blocks = [z * 7 + rng.integers(7, size=len(z)) for z in data.blocks[:1]] + [data.blocks[1]]
    orders = [rng.permutation(len(z)) for z in blocks]
    networks = [n.ties[order][:, order] for n, order in zip(data.networks, orders, strict=True)]
    affiliation = data.affiliations[0][orders[0]][:, orders[1]]
    renamed = [rng.permutation(21)[z[order]] for z, order in zip(blocks, orders, strict=True)]
    assert affinet.partition_evidence(networks, [affiliation], renamed) == pytest.approx(
        affinet.partition_evidence(data.networks, data.affiliations, blocks), abs=1e-6
    )


def recount(network, layer, blocks, rule):
    """What merges and moves maximize, but for the nesting and the blocks' sizes."""
    ends, counts = (blocks[0], blocks[-1]), naive.counts_of(network)
    weights = np.outer(*layer.propensities) if layer.propensities else 1
    ties, _ = naive.cells(network, counts, *ends)
    dyads, _ = naive.cells(network, naive.observed(network) * weights, *ends)
    if rule.nested:
        found = naive.placement(ties, dyads, poisson=True)
    else:
        found = naive.likelihood(
            ties, dyads, network.family == "poisson" or layer.counts.corrected
        ).sum()
    return found + values_part(network, ends, rule)


def values_part(network, ends, rule):
    if network.family != "weighted":
        return 0.0
    ties, _ = naive.cells(network, naive.counts_of(network), *ends)
    scores, _ = naive.cells(network, naive.scores_of(network), *ends)
    prior = rule.concentration if rule.nested else 1e-12
    shrunk = rule.precision * scores**2 / (ties + prior)
    return (shrunk - rule.nested * np.log1p(ties / prior)).sum() / 2


def block_degrees(network, blocks):
    counts = naive.counts_of(network)
    ends = [np.bincount(blocks[0], counts.sum(axis=1)), np.bincount(blocks[-1], counts.sum(axis=0))]
    return np.concatenate(ends[: 1 + network.directed])


@pytest.mark.parametrize("nested", [False, True])
@given(seeds)
def test_each_merge_gains_what_a_recount_gives(nested, seed):
    # Binary ties rank their nested merges by a mix of the two placements.
    network, model, state = some_state(seed, most_blocks=16, as_counts=nested)
    (layer,), rule = model.layers, Rule(0, nested, 1.3, 0.7)

    def total(partition):
        found = recount(network, layer, partition.blocks, rule)
        if nested:
            for z, q in zip(partition.blocks, partition.n_blocks, strict=True):
                found += sum(math.lgamma(size + 1) for size in np.bincount(z))
                found += math.lgamma(q) + math.lgamma(q + 1) - math.lgamma(len(z) + q)
        return found

    tree, blocks = agglomerate(model.graph, state.tally, rule), state.partition.blocks
    assert tree.log_prior == pytest.approx(naive.nesting(network, blocks, tree.merges))
    for made in {1, len(tree.merges) // 2, len(tree.merges)} if len(tree.merges) else ():
        expected = total(state.partition.merged(tree.merges[:made])) - total(state.partition)
        expected -= nested * naive.nesting(network, blocks, tree.merges[:made])
        assert tree.gains[:made].sum() == pytest.approx(expected, abs=1e-5)
    if len(tree.merges) and not nested:
        own, *pair = tree.merges[0]
        gains = merge_gains(model.graph, state.tally, rule, own, np.array([pair]))
        assert gains == pytest.approx(tree.gains[:1])


@given(seeds)
def test_each_move_gains_what_a_recount_gives(seed):
    network, model, state = some_state(seed, most_blocks=4)
    (layer,), graph, tally, rule = model.layers, model.graph, state.tally, Rule(0, True, 1.3, 0.7)
    rng, blocks = np.random.default_rng(seed), np.concatenate(state.partition.blocks)
    walk = moves.new_walk(graph, tally, blocks, [rule])

    def total():
        parts = [blocks[rows] for rows in model.rows]
        ties, within = naive.cells(network, naive.counts_of(network), parts[0], parts[-1])
        found = sum(map(math.lgamma, ties + 1)) + values_part(network, (parts[0], parts[-1]), rule)
        found += (not network.directed) * ties[within].sum() * math.log(2)
        found += sum(math.lgamma(size + 1) for z in parts for size in np.bincount(z))
        sums = block_degrees(network, parts)
        if layer.counts.corrected:
            return found - sum(map(math.lgamma, sums + 1))
        ends = zip((parts[0], parts[-1]), layer.counts.masses, strict=True)
        masses = np.concatenate([np.bincount(*end) for end in ends][: 1 + network.directed])
        return found - sums @ np.log(masses.clip(1e-9))

    for node in rng.integers(model.size, size=6):
        own = int(node >= model.rows[0].stop)
        if walk.sizes[own, blocks[node]] > 1:
            before, block = total(), rng.integers(state.partition.n_blocks[own])
            gain = scored_move(graph, tally, walk, own, node, block)
            assert gain == pytest.approx(total() - before, abs=1e-5)


@kernel
def scored_move(graph, tally, walk, own, node, block):
    links = moves.new_links(tally)
    moves.link(graph, walk, links, own, node)
    gain = 0.0
    for sign, place in (1, block), (-1, np.int64(walk.blocks[node])):
        gain += sign * moves.score(graph, tally, walk, links, own, node, place)
    moves.move(graph, tally, walk, links, own, node, block)
    return gain
