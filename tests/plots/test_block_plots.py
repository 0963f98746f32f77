"""Block models' figures with many blocks, names and attributes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.text import Text

import affinet
from affinet import plots
from affinet.plots import theme
from tests.multilevel.by_hand import random_fit


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_a_grid_of_many_blocks_puts_each_rate_under_its_names():
    fit = random_fit(0, "directed", n_blocks=30, size=90)
    axes = plots.plot_blocks(fit, block_names=[f"b{block}" for block in range(30)]).axes[0]
    rows, columns = ([int(name[1:]) for name in ticks(axis)] for axis in (axes.yaxis, axes.xaxis))
    assert rows == fit.order.tolist()
    np.testing.assert_array_equal(axes.images[0].get_array(), fit.connectivity.loc[rows, columns])


def test_a_two_mode_matrix_keeps_ties_signs_and_attributes_beside_their_labels():
    fit = random_fit(1, "two-mode", "weighted", size=12)
    parity = pd.Series(np.arange(12) % 2)
    axes = plots.plot_matrices(fit, attribute=[parity, None]).axes[0]
    rows, columns = np.split([int(text.get_text()) for text in axes.texts], [12])
    ties = fit.network.ties.toarray()[np.ix_(rows, columns)]
    is_seen = fit.network.unobserved.toarray()[np.ix_(rows, columns)] == 0
    red, _, blue = np.moveaxis(axes.images[0].get_array(), 2, 0)
    drawn = np.where(red > blue + 0.01, -1, blue < 0.99)
    np.testing.assert_array_equal(drawn[is_seen], np.sign(ties)[is_seen])
    grid = plots.plot_values(fit).axes[0].images[0].get_array()
    np.testing.assert_array_equal(grid, fit.values.loc[fit.rows.order, fit.columns.order])
    expected = [to_rgb(theme.PALETTE[row % 2]) for row in rows]
    np.testing.assert_allclose(axes.images[2].get_array()[:, 0], expected)


def test_an_attribute_is_crossed_by_label_and_its_text_stays_text():
    fit = random_fit(0, "undirected", n_blocks=3, size=20)
    jobs = pd.Series([r"$\broken{$", "_b", None, "c"] * 5, name="job")
    expected = pd.crosstab(fit.blocks, jobs.fillna("missing"))
    for given in jobs[::-1], jobs.rename(str), jobs.dropna().to_dict(), jobs.tolist():
        np.testing.assert_array_equal(fit.cross(given), expected)
    figure = plots.plot_attribute(fit, jobs, block_names={1: "$5 or $6"})
    figure.draw_without_rendering()
    assert {"_b", "job", r"\$5 or \$6"} <= {text.get_text() for text in figure.findobj(Text)}
    assert fit.cross(np.linspace(0, 1, 20)).sum().tolist() == [4] * 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"block_names": ["a"]}, "a name for each of 3 blocks"),
        ({"block_names": {3: "a"}}, "the blocks are 0 to 2"),
        ({"attribute": [1, 2]}, "each of the 20 nodes"),
        ({"attribute": {"Ann": 1}}, "a value for no node"),
    ],
)
def test_names_and_attributes_that_do_not_fit_are_refused(options, message):
    with pytest.raises(affinet.InputError, match=message):
        plots.plot_matrices(random_fit(0, "undirected", n_blocks=3, size=20), **options)
