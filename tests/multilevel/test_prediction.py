import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics import roc_auc_score

import affinet
from affinet import InputError
from affinet.blockmodel import ranking
from tests.multilevel.by_hand import dyads_of, expected_ties, random_fit
from tests.multilevel.cases import paper_design, seeds


@pytest.mark.parametrize("batch", [20, 70, 1_000_000])
@given(seeds)
def test_predictions_match_the_dense_matrix(batch, seed):
    fit = random_fit(seed)
    expected, (once, seen) = expected_ties(fit), dyads_of(fit)
    tied = fit.network.ties.toarray() != 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "_VALUES_PER_BATCH", batch)
        np.testing.assert_allclose(
            fit.predict(*np.indices(once.shape).reshape(2, -1)), expected.ravel()
        )
        for table, among, values in [
            (fit.imputed(), once & ~seen, expected[once & ~seen]),
            (
                fit.missing_links(15),
                once & seen & ~tied,
                np.sort(expected[once & seen & ~tied])[::-1][:15],
            ),
            (fit.spurious_links(15), once & tied, np.sort(expected[once & tied])[:15]),
        ]:
            np.testing.assert_allclose(table["expected"], values, rtol=1e-8)
            assert among[table["source"], table["target"]].all()
            assert not table.duplicated(["source", "target"]).any()


def test_a_hub_does_not_make_the_ranking_visit_every_dyad(monkeypatch):
    ties = affinet.simulate_sbm(5000, [[0.002]], [1]).networks[0].ties.tolil()
    ties[0, 1:] = ties[1:, 0] = 1
    fit, visited, non_ties = affinet.fit_sbm(ties.tocsr()), [], ranking._non_ties

    def counting(*arguments):
        visited.append(non_ties(*arguments))
        return visited[-1]

    monkeypatch.setattr(ranking, "_non_ties", counting)
    assert len(fit.missing_links(10)) == 10
    assert sum(batch.size for batch in visited) < 5000**2 / 10


def test_hidden_ties_are_predicted_nearly_as_well_as_by_the_truth():
    data = paper_design(0, epsilon=3, unobserved=0.2)
    imputed = affinet.fit_multilevel(data.networks, data.affiliations).levels[0].imputed()
    sources, targets = imputed["source"].to_numpy(), imputed["target"].to_numpy()
    hidden = data.complete[0][sources, targets]
    ideal = roc_auc_score(hidden, data.blocks[0][sources] == data.blocks[0][targets])
    assert roc_auc_score(hidden, imputed["expected"]) > ideal - 0.02


def test_dyads_are_named_by_label():
    names = ["Ann", "Bo", "Cy"]
    fit = affinet.fit_sbm(pd.DataFrame([[0, 1, 0], [1, 0, 0], [0, 0, 0]], names, names))
    assert fit.predict("Ann", "Cy") == pytest.approx([1 / 3])
    assert fit.spurious_links().iloc[0].tolist()[:2] == ["Ann", "Bo"]
    with pytest.raises(InputError, match="'Di' is not a node"):
        fit.predict(["Ann"], ["Di"])
    with pytest.raises(InputError, match="one target per source"):
        fit.predict(["Ann"], ["Bo", "Cy"])
