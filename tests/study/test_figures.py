import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from affinet.study.design import Design
from affinet.study.figures import curves, posteriors
from affinet.study.figures.view import View


def view(tmp_path, table, rows, factors, **settings):
    pd.DataFrame(rows).to_csv(tmp_path / table, index=False)
    settings = {"methods": ["m"], "overlay": False, "log_x": False} | settings
    return View("f", settings, Design("s", 0, factors, 2), ["m"], [], {}, {table: tmp_path / table})


@pytest.mark.parametrize(("where", "titles"), [({}, 4), ({"g": "NA"}, 2)])
def test_each_panel_draws_its_own_rows_in_order(tmp_path, where, titles):
    factors = {"x": [2, 0.5, 1], "f": [10, 20], "g": ["NA", "b"]}
    design = Design("s", 0, factors, 1)
    rows = [
        point
        | {
            "method": "m",
            "measure": "y",
            "estimate": float(point["x"]) + int(point["f"]),
            "mcse": 1,
        }
        for point in map(design.point, range(design.n_points))
    ]
    figure = curves.draw(
        view(tmp_path, "summary", rows, factors, x="x", measures=["y"], where=where)
    )
    assert len({panel.get_title() for panel in figure.axes}) == titles
    for panel in figure.axes:
        f = int(panel.get_title()[4:6])
        assert panel.lines[0].get_xydata().tolist() == [[x, x + f] for x in (0.5, 1, 2)]
        assert panel.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(f + 3.96)


def test_a_pooled_posterior_is_the_density_of_its_draws(tmp_path):
    draws = norm.ppf(np.arange(0.5, 20_000) / 20_000, 3, 0.5)
    rows = {"method": "m", "measure": ["true_mu_0", *["mu_0"] * len(draws)], "value": [3, *draws]}
    (panel,) = posteriors.draw(view(tmp_path, "draws", rows, {}, measures=["mu"])).axes
    x, density = panel.lines[0].get_data()
    np.testing.assert_allclose(density, norm.pdf(x, 3, 0.5), atol=0.01)
    assert panel.lines[1].get_xdata() == [3, 3]
