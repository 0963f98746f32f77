import inspect
import itertools
from contextlib import suppress

import numpy as np
import pytest

import affinet
from affinet import InputError, cli
from affinet.analysis.clusters_command import Manet
from affinet.analysis.options import COMMANDS, check, input_files
from affinet.errors import argument, spelling
from affinet.manet.settings import ManetSettings
from affinet.settings import setting, whole
from affinet.study.manet import methods

ODD_VALUES = [
    *(True, -1, 0, 1.5, float("nan"), 10**30, "", "x", "2-", "1-999999999999"),
    *([], [None], [[]], [1, "a"], [[1, 2], [3]], {}, {"a": 1}, {1: None}, {"weights": "x"}),
]


def needed(model):
    keys = [each.key for each in COMMANDS[model].declared().values() if each.required]
    files = {key: ["a.csv", "b.csv"] if key == "networks" else "a.csv" for key in keys}
    return {"model": model, **files}


@pytest.mark.parametrize("model", COMMANDS)
def test_any_value_of_any_option_is_taken_or_refused_in_words(model):
    check(needed(model))
    for each, value in itertools.product(COMMANDS[model].declared().values(), ODD_VALUES):
        with suppress(InputError):
            check(options := needed(model) | {each.key: value})
            assert all(
                name in ("a.csv", "b.csv", "x", "2-", value) for name in input_files(options)
            )


def test_one_line_gives_a_flag_a_key_a_default_and_a_check(monkeypatch, capsys):
    class Wider(Manet):
        """more"""

        n_steps: int = setting(3, whole(2), "In 100% of fits.", key="steps")

    monkeypatch.setitem(COMMANDS, "manet", Wider)
    assert check(needed("manet")).n_steps == 3
    assert check(needed("manet") | {"steps": 5}).n_steps == 5
    with pytest.raises(InputError, match=r"^steps must be a whole number of at least 2"):
        check(needed("manet") | {"steps": 1})
    assert cli.main(["manet", "a.csv", "--out", "out", "--steps", "1"]) == 1
    assert "error: --steps must be" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        cli.main(["manet", "--help"])
    assert "In 100% of fits. Default: 3." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "given", "python", "key", "flag"),
    [
        ("manet", ["n_clusters"], "n_clusters", "clusters", "--clusters"),
        ("manet", ["overlap", False], "overlap=False", "overlap: false", "--no-overlap"),
        ("sbm", ["blank", "zero"], "blank='zero'", 'blank: "zero"', "--blank zero"),
        ("sbm", ["directed", True], "directed=True", "directed: true", "--direction directed"),
    ],
)
def test_an_argument_is_spelt_as_its_user_types_it(model, given, python, key, flag):
    command = COMMANDS[model]
    with spelling(command.as_key):
        assert argument(*given) == key
    with spelling(command.as_flag), spelling(command.as_key):
        assert argument(*given) == flag
    assert argument(*given) == python


def test_help_in_python_shows_the_settings():
    assert inspect.signature(affinet.fit_manet).parameters["chains"].default == 4
    assert "chains: The number of independent chains." in affinet.fit_manet.__doc__
    with pytest.raises(InputError, match="Did you mean chains"):
        affinet.fit_manet(np.eye(3), chain=2)


def test_a_study_keeps_the_papers_settings_unless_it_sets_others(monkeypatch):
    monkeypatch.setattr(ManetSettings.declared()["combine"], "default", "max")
    assert ManetSettings({}).combine == "max"
    papers = methods.Options()
    assert (papers.combine, papers.priors) == ("min", affinet.Priors())
    assert methods.Options(priors={"weights": 0.5}).priors == affinet.Priors(weights=0.5)
