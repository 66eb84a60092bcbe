"""`terrain analyze` and `terrain reanalyze`."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

import pipeline
from pipeline.cli.diff import in_brief
from pipeline.cli.options import add_reading_options, reading
from pipeline.cli.tables import add_format_option, print_rows
from pipeline.errors import TerrainError

if TYPE_CHECKING:
    from pipeline.batch.tasks import Job, Outcome, Task

COLUMNS = ("map", "regions", "chokepoints", "bases", "status", "walkable")


def register(commands: argparse._SubParsersAction) -> None:
    parser = _add_command(commands, analyze)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a map, or a folder of maps")
    parser.add_argument("--name", help="by default, the file's stem or the folder's name")
    parser.add_argument(
        "--replace", action="store_true", help="replace a map of the same name; say what changed"
    )
    add_reading_options(parser)

    parser = _add_command(commands, reanalyze)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument(
        "--all", action="store_true", help="every map made by another release or other settings"
    )


def _add_command(commands: argparse._SubParsersAction, run: Any) -> Any:
    parser = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    parser.add_argument("--profile", help="generic, broodwar, sc2, indoor, or a .toml file")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="SETTING=NUMBER",
        help="override one of the profile's settings",
    )
    add_format_option(parser)
    where = parser.add_argument_group("many maps").add_mutually_exclusive_group()
    where.add_argument("--jobs", "-j", type=_count, metavar="N", help="use N processes, not one")
    where.add_argument("--scheduler", type=_address, metavar="ADDRESS", help="use a Dask cluster")
    return parser


def analyze(arguments: argparse.Namespace) -> int:
    """Analyse maps and store them."""
    from pipeline.batch.tasks import clashes, find_tasks

    tasks, failures = find_tasks(arguments.paths)
    is_one = len(tasks) + len(failures) == 1
    job = _job(
        arguments,
        tilesets=arguments.tilesets,
        reading=reading(arguments),
        replace=arguments.replace,
        again=is_one,
        compare=is_one,
    )
    if arguments.name is not None:
        if not is_one:
            raise TerrainError(f"--name is for one map, not {len(tasks) + len(failures)}")
        tasks = [task._replace(name=arguments.name) for task in tasks]
    if lines := clashes(tasks):
        print(*(f"terrain: {line}" for line in lines), sep="\n", file=sys.stderr)
        raise TerrainError("nothing was analysed: rename those files, or give each with --name")
    return _report(_run(tasks, job, arguments), failures, len(tasks), arguments.format)


def reanalyze(arguments: argparse.Namespace) -> int:
    """Analyse stored maps again, from their stored grids."""
    from pipeline.batch.tasks import Task

    if arguments.all == bool(arguments.names):
        raise TerrainError("give either the names of stored maps or --all")
    job = _job(arguments, replace=True, again=not arguments.all)
    names = dict.fromkeys(arguments.names)
    if arguments.all:
        with pipeline.connect() as db:
            names = dict.fromkeys(db.maps())
    tasks = [Task(name) for name in names]
    return _report(_run(tasks, job, arguments), [], len(tasks), arguments.format)


def _job(arguments: argparse.Namespace, **rest: Any) -> Job:
    from pipeline.batch.tasks import Job

    profile = None if arguments.profile is None else pipeline.get_profile(arguments.profile)
    return Job(profile, dict(arguments.set), **rest)


def _run(tasks: Sequence[Task], job: Job, arguments: argparse.Namespace) -> Any:
    from pipeline.batch.run import run

    return run(tasks, job, jobs=arguments.jobs or 1, scheduler=arguments.scheduler)


def _report(outcomes: Any, failures: Sequence[Outcome], count: int, style: str) -> int:
    """Print errors as they come, then a row for each map that is stored, and a summary."""
    started, done = time.monotonic(), list(failures)
    for outcome in failures:
        print(f"terrain: {outcome.error}", file=sys.stderr)
    try:
        with closing(outcomes):
            for outcome in _shown(outcomes, count):
                done.append(outcome)  # those before an interruption count
    finally:
        rows = sorted(_row(o, style) for o in done if o.status != "failed")
        if rows or not count + len(failures):
            print_rows(COLUMNS, rows, style)
        for outcome in done:
            if outcome.changes is not None:  # CSV and JSON must stay whole
                file = sys.stdout if style == "table" else sys.stderr
                print("", *in_brief(outcome.changes), sep="\n", file=file)
        if done and count + len(failures) > 1:
            tally = Counter(outcome.status for outcome in done)
            parts = [f"{tally[status]} {status}" for status in ("stored", "unchanged", "failed")]
            if left := count + len(failures) - len(done):
                parts.append(f"{left} left")
            sys.stdout.flush()
            print(f"{', '.join(parts)} in {time.monotonic() - started:.1f} s", file=sys.stderr)
    return int(len(rows) < len(done))


def _row(outcome: Outcome, style: str) -> tuple[Any, ...]:
    share = outcome.walkable
    shown = None if share is None else f"{share:.1%}" if style == "table" else round(share, 6)
    return outcome.name, *outcome.counts, outcome.status, shown


def _shown(outcomes: Iterable[Outcome], count: int) -> Iterator[Outcome]:
    """Pass the outcomes on, printing errors and, for several maps, a progress bar."""
    write: Any = print
    if count > 1:
        from tqdm import tqdm

        pace = 0.1 if sys.stderr.isatty() else 10  # so that a log does not fill with bars
        outcomes, write = tqdm(outcomes, total=count, unit="map", mininterval=pace), tqdm.write
    for outcome in outcomes:
        if outcome.error:
            write(f"terrain: {outcome.error}", file=sys.stderr)
        yield outcome


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected SETTING=NUMBER, not {text!r}") from None


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def _address(text: str) -> str:
    if not text.strip():  # Dask would start a cluster of its own
        raise argparse.ArgumentTypeError("expected an address such as tcp://HOST:8786")
    return text
