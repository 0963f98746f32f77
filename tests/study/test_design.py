from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from affinet.study.design import Design, fit_seed
from affinet.study.scores import Outcome, outcome_writer, read_outcomes


def seeds(design):
    cases = map(design.case, range(design.n_cases))
    return {(frozenset(case.point.items()), case.replicate): case.seed for case in cases}


def test_a_larger_reordered_or_respelt_grid_keeps_the_old_seeds():
    small = seeds(Design("s", 1, {"a": [1, 2], "b": [0.5]}, 3))
    large = seeds(Design("s", 1, {"b": [0.25, 0.5], "a": [3, 2.0, 1.0]}, 5))
    assert small.items() < large.items()
    assert len(set(large.values())) == 30


def test_seeds_change_with_the_master_seed_the_study_and_the_method():
    drawn = [Design(study, seed, {}, 1).case(0).seed for study in "st" for seed in (1, 2)]
    assert len({*drawn, *(fit_seed(seed, method) for seed in drawn for method in "mn")}) == 12


def test_a_label_stands_for_its_value():
    design = Design("s", 1, {"weights": {"equal": [0.5, 0.5]}, "n": [10, 20]}, 1)
    assert design.point(1) == {"weights": "equal", "n": "20"}
    assert design.values(design.point(1)) == {"weights": [0.5, 0.5], "n": 20}


@given(st.integers(1, 200), st.integers(1, 300))
def test_batches_hold_each_case_once(replicates, size):
    batches = Design("s", 1, {"a": [1, 2, 3]}, replicates).batches(size)
    assert [case for batch in batches for case in range(*batch)] == list(range(3 * replicates))
    assert all(0 < stop - start <= size for start, stop in batches)


def test_the_variants_of_a_method_share_their_datasets(tmp_path):
    plain = Design("s", 1, {"a": [1, 2]}, 3)
    design = Design("s", 1, {"k": {"few": 2, "many": 9}, "a": [1, 2]}, 3, {"k": ["m"]})
    datasets = [design.dataset(i) for i in range(design.n_datasets)]
    assert [case.seed for case in datasets] == list(seeds(plain).values())
    point = design.point(3)
    assert (design.values(point), design.options(point, "m")) == ({"a": 2}, {"k": 9})
    assert design.options(point, "other") == {}

    paths = [tmp_path / str(start) for start, _ in design.batches(2)]
    for path, batch in zip(paths, design.batches(2), strict=True):
        with outcome_writer(path, design.replicates, design.n_variants) as write:
            for case, variant in product(datasets[slice(*batch)], design.variants):
                write({variant["k"]: Outcome({}, {}, str(case.seed), 0)})
    found = [(k, int(one.error)) for row in read_outcomes(paths) for k, one in row.items()]
    assert found == [(c.point["k"], c.seed) for c in map(design.case, range(design.n_cases))]
