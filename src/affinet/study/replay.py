"""Run one replicate again, from its seed, and let any error show its traceback."""

import argparse
from pathlib import Path

from affinet.study.design import Design
from affinet.study.functions import load
from affinet.study.provenance import read_study
from affinet.study.replicate import Generator, Method
from affinet.study.scoring import score
from affinet.study.tables import number


def main() -> None:
    parser = argparse.ArgumentParser("python -m affinet.study.replay", description=__doc__)
    parser.add_argument("study", type=Path, help="the study's folder, such as results/my_study")
    parser.add_argument("method", help="the method, as the tables name it")
    parser.add_argument("seed", type=int, help="the dataset_seed in failures.csv or seeds.csv")
    folder, name, seed = vars(parser.parse_args()).values()
    if not (folder / "provenance.json").exists():
        parser.error(f"{folder} has no provenance.json")
    study = read_study(folder / "provenance.json")
    design = Design(**study["design"])
    method = next((m for m in (Method(**m) for m in study["methods"]) if name in m.names), None)
    if method is None:
        parser.error(f"{design.study} has no method {name}, only {', '.join(study['fit_behind'])}")
    case = next((c for c in map(design.case, range(design.n_cases)) if c.seed == seed), None)
    if case is None:
        parser.error(f"{design.study} has no dataset with the seed {seed}")

    print(f"{design.study}, {case.point}, replicate {case.replicate}", flush=True)
    data, truth = Generator(**study["generator"]).draw(seed, design.values(case.point))
    estimands = list(map(load, study["estimands"]))
    measures, _ = score(estimands, truth, method.fit(seed, data, truth), name)
    for measure, value in sorted(measures.items()):
        print(measure, number(value))


if __name__ == "__main__":
    main()
