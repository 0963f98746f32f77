"""What every kind of fit must do. A new kind adds a line to KINDS."""

import dataclasses

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import affinet

MARKUP = "<b>Zoë</b>"


def manet(n_clusters=2, **options):
    rows = [[1, 0, np.nan], [0, 1, 1], [1, 1, 0], [0, 0, 1]] * 3
    labels = pd.Index(["007", "NA", (1, "a"), *range(9)], tupleize_cols=False)
    frame = pd.DataFrame(rows, labels, [3, MARKUP, 0.5])
    return affinet.fit_manet(frame, n_clusters, iterations=30, burn_in=10, **options)


def counts_with_gaps():
    ties = [("a", "b", 300), ("b", "c", np.nan), ("c", "a", 2), ("c", MARKUP, 1)]
    return affinet.Network(ties, directed=True, family="poisson", non_respondents=[MARKUP])


def two_levels():
    members = {"a": [(0, 0), (1, 1)], "b": [(0, 1)]}
    return affinet.fit_multilevel([counts_with_gaps(), nx.grid_2d_graph(2, 2)], [members])


def three_levels():
    alpha, gamma = [[0.8, 0.1], [0.1, 0.6]], [[0.9, 0.1], [0.1, 0.9]]
    data = affinet.simulate_multilevel(
        [40, 20, 12], [alpha] * 3, [gamma] * 2, [0.5, 0.5], unaffiliated=0.1, unobserved=0.1
    )
    return affinet.fit_multilevel(data.networks, data.affiliations, 2)


KINDS = {
    "manet": manet,
    "range of K": lambda: manet(range(1, 3), combine=["max", "mean"]),
    "no overlap": lambda: manet(overlap=False, chains=1),
    "actor covariates": lambda: manet(actors={"age": np.arange(12) ** 2, "job": list("abc") * 4}),
    "event covariates": lambda: manet(events={"size": [1, 2, 4]}),
    "formula": lambda: manet(
        actors={"job": list("abc") * 4, "unused": range(12)},
        events={"size": [1, 2, 4]},
        formula="job * size",
    ),
    "sbm": lambda: affinet.fit_sbm(nx.karate_club_graph(), family="bernoulli"),
    "counts with gaps": lambda: affinet.fit_sbm(counts_with_gaps()),
    "one level": lambda: affinet.fit_multilevel([nx.karate_club_graph()], [], family="bernoulli"),
    "two levels": two_levels,
    "three levels": three_levels,
    "corrected weights": lambda: affinet.fit_sbm(nx.les_miserables_graph(), degree_correction=True),
    "two-mode": lambda: affinet.fit_bipartite(nx.davis_southern_women_graph(), (2, 3)),
    "two-mode values": lambda: affinet.fit_bipartite(
        pd.DataFrame([[-1, 2.5, np.nan], [0, 3, 1]] * 3, columns=[3, MARKUP, 0.5]),
        degree_correction=True,
    ),
}


@pytest.fixture(scope="module", params=KINDS)
def fit(request):
    return KINDS[request.param]()


def assert_same(first, second):
    assert type(first) is type(second) or isinstance(first, np.generic)
    if dataclasses.is_dataclass(first):
        for field in dataclasses.fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, dict):
        assert_same(list(first.items()), list(second.items()))
    elif isinstance(first, tuple | list):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    elif isinstance(first, pd.Index):
        assert first.tolist() == second.tolist()
    elif sparse.issparse(first):
        assert_same(first.toarray(), second.toarray())
    else:
        np.testing.assert_array_equal(first, second, strict=True)


def test_text_and_html_say_the_same_and_labels_stay_text(fit):
    text, page = repr(fit), fit._repr_html_()
    assert f"<strong>{text.splitlines()[0]}</strong>" in page
    assert page.count("<table") == text.count("\n\n") > 0
    assert MARKUP not in page
    assert (MARKUP in text) == ("&lt;b&gt;Zoë" in page)


def test_graphml_holds_the_network_and_what_was_found(fit, tmp_path):
    fit.write_graphml(tmp_path / "network.graphml")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    if isinstance(fit, affinet.ManetFit):
        name, groups, total = "heir", [fit.heirs], (fit.data.values == 1).sum()
    else:
        name, groups = "block", [level.blocks for level in fit.levels]
        total = sum(model.network.ties.sum() for model in fit.tie_models)
        total /= 2 if not graph.is_directed() and hasattr(fit, "affiliations") else 1
        total += sum(each.sum() for each in getattr(fit, "affiliations", ()))
    found = [(node["label"], node[name]) for node in graph.nodes.values() if name in node]
    assert found == [(str(label), value) for group in groups for label, value in group.items()]
    assert graph.size("weight") == pytest.approx(total)


def test_tables_are_flat_and_the_callers_own(fit):
    tables, before = fit.tables(), {name: each.copy() for name, each in fit.tables().items()}
    if isinstance(fit, affinet.ManetFit):
        columns, groups = ["actor", "heir"], [fit.heirs]
    else:
        columns, groups = ["node", "block"], [level.blocks for level in fit.levels]
    rows = tables["memberships"][columns].itertuples(index=False, name=None)
    assert list(rows) == [pair for group in groups for pair in group.items()]
    for table in tables.values():
        assert table.index.tolist() == list(range(len(table)))
        table.iloc[:1] = table.iloc[-1:]
    assert_same(fit.tables(), before)


def test_a_saved_fit_comes_back_as_it_was(fit, tmp_path):
    fit.save(tmp_path / "first.zip")
    loaded = affinet.load(tmp_path / "first.zip")
    assert_same(fit, loaded)
    assert repr(loaded) == repr(fit)
    assert_same(fit.simulate(), loaded.simulate())
    loaded.save(tmp_path / "second.zip")
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()


def test_simulated_data_follow_the_seed(fit):
    assert_same(fit.simulate(3), fit.simulate(seed=np.random.default_rng(3)))
    with pytest.raises(AssertionError):
        assert_same(fit.simulate(3), fit.simulate(4))
    with pytest.raises(affinet.InputError, match="seed must be"):
        fit.simulate(-1)


def test_simulated_data_are_laid_out_as_the_data_and_can_be_fitted(fit):
    new = fit.simulate()
    if isinstance(fit, affinet.ManetFit):
        again = affinet.fit_manet(
            new.attendance, actors=new.actors, events=new.events, **fit.settings
        )
        assert again.coefficient_names == fit.coefficient_names
        assert_same((again.data.actors, again.data.events), (fit.data.actors, fit.data.events))
        assert_same(again.data.values < 0, fit.data.values < 0)
        for name in "actor_covariates", "event_covariates":
            if coded := getattr(fit.data, name):
                np.testing.assert_allclose(getattr(again.data, name).values, coded.values)
        return
    if isinstance(fit, affinet.BipartiteFit):
        again = affinet.fit_bipartite(new.network).network
        for name in "rows", "columns", "unobserved", "family":
            assert_same(getattr(again, name), getattr(fit.network, name))
        assert not (again.ties * again.unobserved).nnz
        return
    if isinstance(fit, affinet.SBMFit):
        again = affinet.fit_sbm(new.networks[0])
    else:
        again = affinet.fit_multilevel(new.networks, new.affiliations)
    for links, own in zip(again.affiliations, fit.affiliations, strict=True):
        np.testing.assert_allclose(links.toarray(), own.toarray())
    for level, own in zip(again.levels, fit.levels, strict=True):
        for name in "nodes", "unobserved", "responded", "directed", "family":
            assert_same(getattr(level.network, name), getattr(own.network, name))
        gaps = own.imputed()
        dyads = (own.network.nodes.get_indexer(gaps[end]) for end in ("source", "target"))
        assert not level.network.ties.toarray()[tuple(dyads)].any()
