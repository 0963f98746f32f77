import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import affinet

arviz = pytest.importorskip("arviz")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:arviz")
@pytest.mark.parametrize("options", [{}, {"events": {"size": [1, 2, 4]}}])
def test_the_installed_arviz_summarizes_and_plots_the_draws(options):
    events = pd.Index([7, "7", (1, 2)], tupleize_cols=False)
    frame = pd.DataFrame([[1, 0, np.nan], [0, 1, 1]] * 5, columns=events)
    fit = affinet.fit_manet(frame, iterations=60, burn_in=10, chains=2, **options)
    exported = fit.to_arviz()
    means = arviz.summary(exported, round_to="none")["mean"]
    np.testing.assert_allclose(np.sort(means.astype(float)), np.sort(fit.summary()["mean"]))
    np.testing.assert_array_equal(exported.observed_data["attended"], frame)
    pyplot.switch_backend("agg")
    arviz.plot_trace(exported, coords={"cluster": [0], "heir": ["0"]})
    assert any(axes.lines for axes in pyplot.gcf().axes)
    pyplot.close("all")
