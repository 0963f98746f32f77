"""The latent block model, as a user meets it."""

import numpy as np
import pandas as pd
import pytest

import affinet

ROWS, COLUMNS = np.arange(90) % 3, np.arange(40) % 2
RATES = np.array([[0.8, 0.1], [0.1, 0.6], [0.5, 0.45]])
MEDIANS = np.array([[-3, 1], [1, 5], [5, -3]])


@pytest.fixture(scope="module")
def fit():
    rng, cells = np.random.default_rng(0), np.ix_(ROWS, COLUMNS)
    values = (rng.random((90, 40)) < RATES[cells]) * rng.normal(MEDIANS[cells])
    values[rng.random(values.shape) < 0.05] = np.nan
    return affinet.fit_bipartite(pd.DataFrame(values).add_prefix("event "))


def test_both_sides_are_recovered_with_their_chances_and_values(fit):
    assert affinet.ari(fit.rows.blocks, ROWS) == affinet.ari(fit.columns.blocks, COLUMNS) == 1
    imputed = fit.imputed()
    cells = ROWS[imputed["source"]], COLUMNS[fit.columns.nodes.get_indexer(imputed["target"])]
    np.testing.assert_allclose(imputed["expected"], RATES[cells], atol=0.06)
    np.testing.assert_allclose(imputed["value"], MEDIANS[cells], atol=0.8)
    with pytest.raises(affinet.InputError, match="'event 0' is not a row"):
        fit.predict_values("event 0", 0)


def test_intervals_are_as_wide_as_binomial_ones(fit):
    table = fit.intervals(100).set_index("parameter")
    rates = table.loc["connectivity"]
    variances = rates["estimate"] * (1 - rates["estimate"]) / fit.observed_dyads.ravel()
    widths = (rates["upper"] - rates["lower"]) / (2 * 1.96 * np.sqrt(variances))
    assert widths.between(0.75, 1.35).all()
    values = table.loc["value"]
    np.testing.assert_array_equal(values["estimate"], fit.values.to_numpy().ravel())
    assert (values["lower"] < values["estimate"]).all()
    assert (values["estimate"] < values["upper"]).all()
    assert (values["upper"] - values["lower"]).median() < 0.5
