"""The ``affinet`` command. Nothing heavy is imported until the arguments have been parsed."""

import argparse
import atexit
import contextlib
import gc
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import affinet
from affinet.analysis.command import Command
from affinet.analysis.options import COMMANDS
from affinet.errors import ConvergenceWarning, InputError, spelling
from affinet.settings import SWITCH, Setting, as_list

_FILES = """\
Files are tables of text (perhaps compressed), workbooks (book.xlsx#Sheet picks a
sheet), GraphML, GEXF, GML, Pajek or Matrix Market. They are joined by label."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = vars(parser().parse_args(arguments))
    try:
        summary = _init(options["folder"]) if options["model"] == "init" else _analyse(options)
    except InputError as error:
        print(f"affinet: error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("affinet: error: out of memory. Use fewer chains, blocks or rows.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("affinet: interrupted.", file=sys.stderr)
        return 130
    if summary:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A console that lacks a letter of some label should still get the rest.
            sys.stdout.reconfigure(errors="replace")
        with contextlib.suppress(BrokenPipeError):
            print(summary, flush=True)
    return 0


def _init(folder: Path) -> str:
    from affinet.study.project import create_project

    count = len(create_project(folder))
    return f"Wrote {count} files in {folder}. To run the studies there: snakemake --cores 2"


def _analyse(options: dict[str, Any]) -> str:
    # Searching freshly imported modules for garbage would take a sixth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    out, threads, quiet = (options.pop(name) for name in ("out", "threads", "quiet"))
    command = COMMANDS[options["model"]]
    for each in command.declared().values():
        if (words := each.kind.words) and (typed := options[each.key]):
            meant = [words.get(word, word) for word in as_list(typed)]
            options[each.key] = meant if isinstance(typed, list) else meant[0]
    with spelling(command.as_flag), _warnings_last(), _progress_bar(quiet) as progress:
        from affinet.analysis import analyse

        summary = analyse(options, out, threads=threads, progress=progress)
    return "" if quiet else f"{summary}\n\nThe results are in {out}"


def parser() -> argparse.ArgumentParser:
    """The command's arguments. Those left unset take the library's defaults."""
    top = argparse.ArgumentParser(
        prog="affinet",
        description="Find clusters in affiliation networks.",
        epilog="Each command has its own help, as in: affinet manet --help",
    )
    top.add_argument("--version", action="version", version=f"affinet {affinet.__version__}")
    commands = top.add_subparsers(dest="model", required=True, metavar="COMMAND", title="commands")
    for name, command in COMMANDS.items():
        purpose, _, examples = (inspect.getdoc(command) or "").partition("\n\n")
        needed = (_usage(each) for each in command.declared().values() if each.required)
        subparser = commands.add_parser(
            name,
            help=purpose,
            usage=f"%(prog)s {' '.join(needed)} --out DIR [options]",
            description=f"Find {purpose}.\n\n{_FILES}",
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        _add_options(subparser, command)
    purpose = "a project that runs the simulation studies. No file is overwritten"
    init = commands.add_parser("init", help=purpose, description=f"Write {purpose}.")
    init.add_argument("folder", metavar="DIR", type=Path, help="It may exist.")
    return top


def _add_options(subparser: argparse.ArgumentParser, command: type[Command]) -> None:
    titles = "data", "model", "reading", "running"
    groups = {title: subparser.add_argument_group(title) for title in titles}
    for each in command.declared().values():
        keywords: dict[str, Any] = {**each.kind.command, "dest": each.key, "help": _help(each)}
        if each.per_level and command.has_levels:
            keywords |= {"nargs": "+", "action": "extend", "help": f"Per level. {_help(each)}"}
        if each.flag.startswith("-"):
            groups[each.group].add_argument(each.flag, required=each.required, **keywords)
        else:
            keywords["metavar"] = each.flag
            groups[each.group].add_argument(**keywords)
    add = groups["running"].add_argument
    add(
        "--out",
        required=True,
        metavar="DIR",
        help="For tables, figures and the fit. Only earlier results are replaced.",
    )
    add("--threads", type=int, metavar="N", help="Results do not depend on it. Default: all cores.")
    add("--quiet", action="store_true", help="Print only errors and warnings.")


def _usage(each: Setting) -> str:
    return f"{each.flag} {each.kind.command['metavar']}" if each.flag[0] == "-" else each.flag


def _help(each: Setting) -> str:
    default = " ".join(map(str, as_list(each.default)))
    if each.kind is SWITCH:
        default = "on" if each.default else "off"
    shown = f" Default: {default}." if default and each.default is not None else ""
    return (each.help + shown).replace("%", "%%")


@contextlib.contextmanager
def _warnings_last() -> Iterator[None]:
    """Each warning as one line on stderr, even under --quiet, once the progress bar is gone."""
    with warnings.catch_warnings(record=True, action="always", category=ConvergenceWarning) as seen:
        yield
    for message in dict.fromkeys(str(each.message) for each in seen):
        print(f"affinet: warning: {message}", file=sys.stderr)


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
            # The total is an estimate, which a run until convergence revises.
            bars[0].total = total
            bars[0].update(done - bars[0].n)

        yield advance
