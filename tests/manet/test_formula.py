import formulaic
import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import affinet
from affinet.data.attendance import as_attendance
from affinet.manet.formula import apply_formula

RNG = np.random.default_rng(0)
ACTORS = pd.DataFrame({"party": list("lcr") * 6, "age": RNG.normal(size=18), "new": [0, 1] * 9})
EVENTS = pd.DataFrame({"topic": list("xyz") * 3, "ticket price": RNG.normal(size=9)})
DATA = as_attendance(RNG.integers(2, size=(18, 9)), ACTORS, EVENTS)


@pytest.mark.parametrize(
    "formula",
    [
        "age",
        "party * topic",
        "~ topic * new * party + `ticket price`",
        "age * topic * `ticket price`",
        ".^2",
    ],
)
def test_the_columns_span_the_design_matrix_of_the_long_table(formula):
    data, pairs = apply_formula(DATA, formula)
    x = data.actor_covariates.values.repeat(9, axis=0)
    w = np.tile(data.event_covariates.values, (18, 1)) if data.event_covariates else x[:, :0]
    ours = np.column_stack([np.ones(len(x)), x, w, x[:, pairs[:, 0]] * w[:, pairs[:, 1]]])
    theirs = formulaic.model_matrix(formula, ACTORS.merge(EVENTS, how="cross")).to_numpy(float)
    assert ours.shape == theirs.shape
    assert len({np.linalg.matrix_rank(each) for each in (ours, theirs, np.c_[ours, theirs])}) == 1


def test_a_name_that_actors_and_events_share_says_whose_it_is():
    data = as_attendance(np.eye(2), {"size": [0, 1]}, {"size": [1, 0]})
    assert apply_formula(data, "`actor size` * `event size`")[1].tolist() == [[0, 0]]
    with pytest.raises(affinet.InputError, match="are `actor size`, `event size`"):
        apply_formula(data, "size")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("party:topic", r"Write party \* topic"),
        ("party / age", "lower terms"),
        ("Party", "covariates are party, age, new, topic, `ticket price`"),
        ("y ~ age", "right-hand side"),
        ("age | party", "right-hand side"),
        ("age - 1", "intercept"),
        ("age +", "cannot be read"),
        ("log(age", "cannot be read"),
        ("log(a b)", "cannot be read"),
        (".^30", "at most 4"),
        ("2:age", "only names"),
        ("age + {open('ran', 'w')}", "only names"),
    ],
)
def test_a_bad_formula_is_refused_and_never_run(formula, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(affinet.InputError, match=message):
        apply_formula(DATA, formula)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("sampler", ["exact", "published"])
def test_an_interaction_of_actors_and_events_is_recovered(sampler):
    tables = {"actors": {"new": [0, 1] * 100}, "events": {"paid": [0, 1] * 10}}
    true, model = [0.5, -0.4, -1.0, 1.2], {**tables, "formula": "new * paid"}
    data = affinet.simulate_manet(200, [0, 1], coefficients=[true], **model)
    short = {"iterations": 400, "chains": 1, "event_effects": False, "sampler": sampler}
    found = (
        affinet.fit_manet(data.attendance, 1, **model, **short)
        .summary()
        .loc["coefficients"]
        .loc["0"]
    )
    assert found.index.tolist() == ["intercept", "new", "paid", "new:paid"]
    # The model is saturated, so the likelihood peaks at contrasts of the four cells' probits.
    (a, b), (c, d) = ndtri(data.attendance.reshape(100, 2, 10, 2).mean(axis=(0, 2)))
    np.testing.assert_allclose(found["mean"], [a, c - a, b - a, a - b - c + d], atol=0.03)
