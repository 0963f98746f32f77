"""Write the example files: `python examples/make_data.py`."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import affinet

HERE = Path(__file__).parent


def southern_women() -> None:
    """Davis, Gardner and Gardner (1941), Deep South, as NetworkX ships it."""
    graph = nx.davis_southern_women_graph()
    women, events = graph.graph["top"], graph.graph["bottom"]
    attendance = nx.to_pandas_adjacency(graph, dtype=int).loc[women, events]
    attendance.to_csv(HERE / "southern_women" / "attendance.csv", index_label="name")


def trade_fair() -> None:
    """A synthetic fair: people ask each other for advice, and their firms make deals."""
    advice = [[0.30, 0.03, 0.02], [0.22, 0.04, 0.02], [0.03, 0.02, 0.16]]
    deals = [[0.45, 0.25, 0.05], [0.25, 0.03, 0.02], [0.05, 0.02, 0.30]]
    mixing = [[0.7, 0.1, 0.1], [0.2, 0.8, 0.1], [0.1, 0.1, 0.8]]
    fair = affinet.simulate_multilevel(
        [128, 70], [advice, deals], [mixing], [0.25, 0.4, 0.35], directed=[True, False], seed=0
    )
    people = np.array([f"P{number}" for number in range(1, 129)])
    firms = np.array([f"F{number}" for number in range(1, 71)])

    def write(name: str, columns: dict[str, np.ndarray]) -> None:
        pd.DataFrame(columns).to_csv(HERE / "trade_fair" / name, index=False)

    asking, asked = fair.networks[0].ties.nonzero()
    write("advice.csv", {"from": people[asking], "to": people[asked]})
    first, second = np.triu(fair.networks[1].ties.toarray()).nonzero()
    write("deals.csv", {"from": firms[first], "to": firms[second]})
    members, employers = fair.affiliations[0].nonzero()
    write("affiliations.csv", {"person": people[members], "firm": firms[employers]})


if __name__ == "__main__":
    southern_women()
    trade_fair()
