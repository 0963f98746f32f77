import numpy as np
import pytest

from affinet.plots import plot_check
from affinet.predictive import Check, Comparison


@pytest.mark.parametrize("shape", [(), (5,)])
def test_p_values_are_calibrated_when_the_data_are_one_more_replicate(shape):
    values = np.random.default_rng(0).normal(size=(40, *shape))
    p_values = [Comparison(own, np.delete(values, i, 0)).p_value for i, own in enumerate(values)]
    assert np.mean(np.round(p_values, 9) <= 0.1) == 0.1


def test_a_constant_statistic_fits():
    constants = {"a": Comparison(2, np.full(9, 2)), "b": Comparison(np.ones(1), np.ones((9, 1)))}
    assert Check(constants).table["p_value"].tolist() == [1, 1]
    assert len(plot_check(Check(constants)).axes) == 2


def test_misfits_are_named_in_print_and_in_the_plot():
    rng = np.random.default_rng(0)
    numbers, curves = rng.poisson(9, 30), rng.normal(size=(30, 4))
    comparisons = {
        "usual": Comparison(9, numbers),
        "<b>low $": Comparison(0, numbers),
        "flat": Comparison(np.zeros(4), curves),
        "bent": Comparison(np.array([0, 0, 0, 9]), curves, log=True),
    }
    check = Check(comparisons, "Try more.")
    assert (check.misfits, check.passed) == (["<b>low $", "bent"], False)
    assert check.table.loc["bent", "outside"] == 0.25
    assert check.table.loc["usual", "expected"] == numbers.mean()
    assert "misses: <b>low $; bent. Try more." in repr(check)
    assert "<b>" not in check._repr_html_()
    titles = [axes.get_title() for axes in plot_check(check).axes]
    assert ["missed" in title for title in titles] == [False, True, False, True]
