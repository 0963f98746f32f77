"""Run one replicate again, from its seed, and show all that it prints."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from affinet.errors import InputError
from affinet.study.design import Design, fit_seed
from affinet.study.fitting.environment import enter_environment
from affinet.study.fitting.guest import serve
from affinet.study.fitting.guest.arrays import pack, unpack
from affinet.study.fitting.worker import Worker, within_limits
from affinet.study.functions import Arrays, load
from affinet.study.provenance import read_study
from affinet.study.replicate import Generator, Method
from affinet.study.scoring import score
from affinet.study.tables import number


def main() -> None:
    parser = argparse.ArgumentParser("python -m affinet.study.replay", description=__doc__)
    parser.add_argument("study", type=Path, help="the study's folder, such as results/my_study")
    parser.add_argument("method", help="the method, as the tables name it")
    parser.add_argument("seed", type=int, help="the dataset_seed in failures.csv or seeds.csv")
    parser.add_argument("levels", nargs="*", help="FACTOR=LEVEL, for factors that set its options")
    try:
        replay(*vars(parser.parse_args()).values())
    except InputError as error:
        parser.error(str(error))


def replay(folder: Path, name: str, seed: int, levels: list[str]) -> None:
    files = [path for file in ("study.json", "provenance.json") if (path := folder / file).exists()]
    if not files:
        raise InputError(f"{folder} has no study.json")
    study = read_study(files[0])
    design = Design(**study["design"])
    method = next((m for m in (Method(**m) for m in study["methods"]) if name in m.names), None)
    if method is None:
        known = ", ".join(study["fit_behind"])
        raise InputError(f"{design.study} has no method {name}, only {known}")
    case = next((c for c in map(design.dataset, range(design.n_datasets)) if c.seed == seed), None)
    if case is None:
        raise InputError(f"{design.study} has no dataset with the seed {seed}")
    chosen = dict(level.partition("=")[::2] for level in levels)
    choices = [design.levels(variant, method.name) for variant in design.variants]
    if chosen not in choices:
        example = " ".join(map("=".join, choices[0].items())) or "nothing"
        raise InputError(f"after the seed, {name} takes one level of each factor, as in: {example}")

    enter_environment(folder, method)
    point = case.point | chosen
    print(f"{design.study}, {point}, replicate {case.replicate}", flush=True)
    data, truth = Generator(**study["generator"]).draw(seed, design.values(point))
    options = method.options | design.options(point, method.name)
    estimates = _fit(method, seed, options, [data, truth] if method.sees_truth else [data])
    measures, _ = score(list(map(load, study["estimands"])), truth, estimates, name)
    for measure, value in sorted(measures.items()):
        print(measure, number(value))


def _fit(method: Method, seed: int, options: Arrays, given: list[Arrays]) -> Arrays:
    packed = list(map(pack, given))
    # A debugger cannot follow into a worker.
    if method.function and ("pdb" in sys.modules or sys.gettrace()):
        request = vars(method) | {"seed": fit_seed(seed, method.name), "options": options}
        return unpack(serve.fit(load(method.function), request, packed))
    with closing(Worker(method)) as worker:
        fit = worker.fit(seed, options, packed)
    if error := (within_limits(fit, method, 0) or fit).error:
        sys.exit(error)
    return unpack(fit.packed)


if __name__ == "__main__":
    main()
