"""The ``affinet`` command. Nothing heavy is imported until the arguments have been parsed."""

import argparse
import atexit
import contextlib
import gc
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import affinet
from affinet.errors import InputError

_FILES = """\
Files are CSV, TSV or xlsx (book.xlsx#Sheet picks a sheet), with a first row of
headings. They are joined by label, in any order."""

_MANET = """\
examples:
  affinet manet attendance.csv --clusters 2 --out results
  affinet manet attendance.csv --clusters 1-4 --events events.csv --out results"""

_MULTILEVEL = """\
Options marked "per level" take one value for all levels, or one for each.

example:
  affinet multilevel --network advice.csv --network deals.csv \\
      --affiliation affiliations.csv --direction directed undirected --out results"""

_SBM = """\
example:
  affinet sbm advice.csv --direction directed --out results"""

_DIRECTIONS = {"directed": True, "undirected": False, "auto": None}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = vars(parser().parse_args(arguments))
    # Searching freshly imported modules for garbage would take a sixth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    out, threads, quiet = (options.pop(name) for name in ("out", "threads", "quiet"))
    if directions := options.pop("direction", None):
        options["directed"] = [_DIRECTIONS[direction] for direction in directions]
    if nodes := options.get("nodes"):
        options["nodes"] = [None if name == "none" else name for name in nodes]
    try:
        with _progress_bar(quiet) as progress:
            from affinet.analysis import analyse

            summary = analyse(options, out, threads=threads, progress=progress)
    except InputError as error:
        print(f"affinet: error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("affinet: error: out of memory. Use fewer chains, blocks or rows.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("affinet: interrupted.", file=sys.stderr)
        return 130
    if not quiet:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A console that lacks a letter of some label should still get the rest.
            sys.stdout.reconfigure(errors="replace")
        with contextlib.suppress(BrokenPipeError):
            print(f"{summary}\n\nThe results are in {out}", flush=True)
    return 0


def parser() -> argparse.ArgumentParser:
    """The command's arguments. Those left unset take the library's defaults."""
    top = argparse.ArgumentParser(
        prog="affinet",
        description="Find clusters in affiliation networks.",
        epilog="Each model has its own help, as in: affinet manet --help",
    )
    top.add_argument("--version", action="version", version=f"affinet {affinet.__version__}")
    models = top.add_subparsers(dest="model", required=True, metavar="MODEL", title="models")
    for name, purpose, examples, add_options in (
        ("manet", "overlapping clusters of actors, from the events they attend", _MANET, _manet),
        (
            "multilevel",
            "blocks on linked levels, and whether they depend on each other",
            _MULTILEVEL,
            _multilevel,
        ),
        ("sbm", "blocks in one network", _SBM, _sbm),
    ):
        command = models.add_parser(
            name,
            help=purpose,
            description=f"Find {purpose}.\n\n{_FILES}",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add_options(command)
        _shared(command)
    return top


def _manet(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s ATTENDANCE --out DIR [options]"
    add = command.add_argument_group("data").add_argument
    add(
        "attendance",
        metavar="ATTENDANCE",
        help="a 0/1 matrix of actors by events, or a list of actor,event pairs",
    )
    add("--actors", metavar="FILE", help="covariates, one row per actor")
    add("--events", metavar="FILE", help="covariates, one row per event")
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    add("--covariates", **columns, help="use only these columns (default: all)")
    add("--categorical", **columns, help="columns whose numbers are codes for categories")

    add = command.add_argument_group("model").add_argument
    add(
        "--clusters",
        metavar="K",
        help="a count, or a range such as 1-4 for DIC to choose from (default: 2)",
    )
    add(
        "--combine",
        choices=["min", "max"],
        help="how clusters' probabilities combine for an actor in several (default: min)",
    )
    add(
        "--no-overlap",
        dest="overlap",
        action="store_false",
        default=None,
        help="put each actor in exactly one cluster",
    )
    add(
        "--prior",
        dest="priors",
        action=_Prior,
        metavar="NAME=VALUE",
        help="such as weights=0.5, attendance=2,2 or event_variance=1; may be repeated",
    )

    add = command.add_argument_group("sampling").add_argument
    add(
        "--sampler",
        choices=["exact", "published"],
        help="published is the paper's approximate algorithm (default: exact)",
    )
    add(
        "--tempering",
        action=argparse.BooleanOptionalAction,
        help="slower chains that mix better (default: for small fits that need it)",
    )
    add("--chains", type=int, metavar="N", help="(default: 4)")
    add("--iterations", type=int, metavar="N", help="per chain, with burn-in (default: 10000)")
    add("--burn-in", type=int, metavar="N", help="(default: 4000)")
    add("--thin", type=int, metavar="N", help="keep every Nth draw (default: what memory allows)")


def _multilevel(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s --network FILE --network FILE --affiliation FILE --out DIR [options]"
    data = command.add_argument_group("data")
    files: dict[str, Any] = {"nargs": "+", "action": "extend", "required": True, "metavar": "FILE"}
    data.add_argument(
        "--network",
        dest="networks",
        **files,
        help="a matrix or a list of from,to ties; one for each level, lowest first",
    )
    data.add_argument(
        "--affiliation",
        dest="affiliations",
        **files,
        help="a list of member,group pairs or a members by groups matrix; one fewer",
    )
    _block_model(command, data, {"nargs": "+", "action": "extend"}, "per level: ")


def _sbm(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s NETWORK --out DIR [options]"
    data = command.add_argument_group("data")
    data.add_argument("network", metavar="NETWORK", help="a matrix or a list of from,to ties")
    _block_model(command, data, {"nargs": 1}, "")


def _block_model(
    command: argparse.ArgumentParser, data: Any, levels: dict[str, Any], each: str
) -> None:
    add = data.add_argument
    add(
        "--direction",
        **levels,
        choices=_DIRECTIONS,
        metavar="WORD",
        help=f"{each}directed or undirected. A list of ties needs it. "
        "By default (auto) a matrix is undirected if symmetric",
    )
    add(
        "--family",
        **levels,
        choices=["bernoulli", "poisson"],
        metavar="WORD",
        help=f"{each}bernoulli for 0/1 ties (default), or poisson for counts",
    )
    add(
        "--nodes",
        **levels,
        metavar="FILE",
        help=f"{each}a list of all nodes (or: none), which names isolates, "
        "and non-respondents in a column 'responded'",
    )

    add = command.add_argument_group("model").add_argument
    add("--blocks", **levels, metavar="Q", help=f"{each}a count, a range such as 2-6, or auto")
    add("--criterion", choices=["icl", "bic"], help="bic finds weak blocks sooner (default: icl)")
    add("--start", metavar="FILE", help="also search from these blocks, as in memberships.csv")
    add(
        "--intervals",
        type=int,
        metavar="N",
        help="write 95%% intervals from N bootstrap replicates, such as 200",
    )
    add("--links", type=int, metavar="N", help="write the N likeliest missing and spurious ties")


def _shared(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading").add_argument
    add("--encoding", metavar="NAME", help="of text files, such as cp1252 (default: utf-8)")
    add(
        "--blank",
        choices=["zero", "missing"],
        help="what an empty cell of a matrix means (default: missing, if zeros are written out)",
    )

    add = command.add_argument_group("running").add_argument
    add(
        "--out",
        required=True,
        metavar="DIR",
        help="for tables, figures and the fit. Only earlier results are replaced",
    )
    add("--seed", type=int, metavar="N", help="(default: 0)")
    add("--threads", type=int, metavar="N", help="results do not depend on it (default: all cores)")
    add("--no-figures", dest="figures", action="store_false", default=None, help="skip the plots")
    add("--quiet", action="store_true", help="print no progress bar and no summary")


class _Prior(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, text: Any, option: str | None = None) -> None:
        name, _, numbers = text.partition("=")
        try:
            values = [float(number) for number in numbers.split(",")]
        except ValueError:
            parser.error(f"--prior takes a name and numbers, such as attendance=2,2, not {text}")
        namespace.priors = {**(namespace.priors or {}), name: values if values[1:] else values[0]}


@contextlib.contextmanager
def _progress_bar(quiet: bool) -> Iterator[Callable[[int, int | None], None] | None]:
    """A bar that shows on a terminal, once a fit has taken more than a second."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with contextlib.ExitStack() as stack:
        bars: list[tqdm] = []

        def advance(done: int, total: int | None) -> None:
            if not bars:
                unit = " iterations" if total else " models"
                bar = tqdm(desc="Fitting", total=total, unit=unit, delay=1, leave=False)
                bars.append(stack.enter_context(bar))
            bars[0].update(done - bars[0].n)

        yield advance
