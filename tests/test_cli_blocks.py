"""The block models' commands on valued, two-mode and annotated files."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import affinet
from affinet.analysis import analyse
from affinet.cli import main


def test_bipartite_gives_the_librarys_fit(tmp_path):
    rng = np.random.default_rng(0)
    means = np.kron([[3, 0], [0, -3], [3, -3]], np.ones((8, 6)))
    frame = pd.DataFrame((means != 0) * rng.normal(means).round(2)).add_prefix("e")
    frame.rename("r{}".format).to_csv(file := tmp_path / "ratings.csv")
    options = ["--blocks", "3", "1-3", "--links", "2", "--no-figures", "--quiet"]
    assert main(["bipartite", str(file), *options, "--out", str(tmp_path)]) == 0
    fit = affinet.fit_bipartite(affinet.read_bipartite(file), [3, range(1, 4)])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["settings"]["family"] == "weighted"
    assert summary["results"]["evidence"] == fit.evidence
    assert summary["results"]["stability"] == fit.stability().mean()
    for name, table in fit.tables().items():
        assert len(pd.read_csv(tmp_path / f"{name}.csv")) == len(table)
    blocks = pd.read_csv(tmp_path / "memberships.csv").query("level == 0")["block"]
    assert affinet.ari(blocks, np.arange(24) // 8) == 1
    assert affinet.load(tmp_path / "fit.zip").values.equals(fit.values)


def test_an_analysis_takes_the_settings_and_crosses_a_column_of_the_node_list(tmp_path):
    ties, nodes = tmp_path / "ties.csv", tmp_path / "nodes.csv"
    nx.to_pandas_edgelist(nx.ring_of_cliques(3, 6)).to_csv(ties, index=False)
    teams = ["=red"] * 6 + ["blue"] * 11 + [None]
    pd.DataFrame({"id": range(18), "Team": teams})[::-1].to_csv(nodes, index=False)
    options = {"model": "sbm", "network": ties, "directed": False, "figures": False}
    options |= {"degree_correction": True, "time_limit": 60, "attribute": "team"}
    with pytest.raises(affinet.InputError, match="column of the node list"):
        analyse(options, tmp_path / "out")
    with pytest.raises(affinet.InputError, match="no column 'club'"):
        analyse(options | {"nodes": nodes, "attribute": "club"}, tmp_path / "out")
    assert "degree-corrected" in analyse(options | {"nodes": nodes}, tmp_path / "out")
    crossed = pd.read_csv(tmp_path / "out" / "attribute.csv")
    assert sorted(zip(crossed["category"], crossed["nodes"], strict=True)) == [
        ("'=red", 6),
        ("blue", 5),
        ("blue", 6),
        ("missing", 1),
    ]
