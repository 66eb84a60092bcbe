"""Ours beside other programs, timed in one run and by turns, map after map.

    python -m benchmarks.peers MAPS --analyser NAME=COMMAND ... --paths NAME=COMMAND ...

A peer is any command that speaks the protocol below. It times itself, so that neither its start
nor its reading of files counts. The last line that it prints is a time in milliseconds.

An analyser is run as `COMMAND FOLDER`, on a Brood War map folder. It analyses the map once
untimed and then five times, each from the grids and objects, and prints the median time.

A pathfinder is run as `COMMAND METHOD MAP WARM_UP QUERIES`. METHOD is `distance` or `path`, and
MAP is a Moving AI `.map` file. The other two files hold a query a line, as the cells `x y x y`.
It builds its index and answers the warm-up, untimed, and then answers each query once. It prints
each query's length on a line, then the mean time of a query, and nothing else. The lengths must be
the published ones.

Each side keeps its best round on a map, since other work on the machine only ever adds time.
A ratio above 1 means that ours is faster.
"""

import argparse
import math
import shlex
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

import pipeline
from benchmarks.analysis import PAPER_MAPS, stages
from benchmarks.paths import PEER_MAPS, QUERIES, _grid_times
from benchmarks.timing import scratch_database, yardstick
from pipeline.cli.tables import print_rows
from pipeline.formats.movingai import Scenario, read_scenarios

COLUMNS = ("measure", "peer", "unit", "ours", "theirs", "theirs / ours")
METHODS = ("distance", "path")
PATIENCE_SECONDS = 120

#: Each peer's command, by its name.
type Peers = dict[str, list[str]]
type Line = tuple[str, str, str, float, float, float]


def compare_analysis(maps: Path, peers: Peers, rounds: int) -> list[Line]:
    """Return lines for the median standard map, and for each of the paper's maps."""
    ours: dict[str, float] = {}
    theirs: dict[str, dict[str, float]] = defaultdict(dict)
    with scratch_database() as url, pipeline.connect(url) as db:
        for folder in sorted((maps / "broodwar" / "standard").iterdir()):
            terrain = pipeline.read(folder)
            stages(db, terrain, runs=1)
            our_rounds, their_rounds = [], defaultdict(list)
            for _ in range(rounds):
                our_rounds.append(stages(db, terrain)["whole"])
                for peer, command in peers.items():
                    their_rounds[peer].append(_ask(command, folder)[0])
            ours[folder.name] = min(our_rounds)
            for peer, times in their_rounds.items():
                theirs[peer][folder.name] = min(times)
    groups = {f"median of {len(ours)} maps": list(ours)} | {name: [name] for name in PAPER_MAPS}
    return [
        _line(f"analysis, {group}", peer, "ms", _middle(ours, names), _middle(times, names))
        for group, names in groups.items()
        for peer, times in theirs.items()
    ]


def compare_paths(scenarios: Path, peers: Peers, rounds: int) -> list[Line]:
    """Return lines for the longest queries of one map. Every round starts with a new index."""
    grid = scenarios.with_suffix("")
    queries = sorted(read_scenarios(scenarios), key=lambda query: query.length)
    published = [query.length for query in queries[-QUERIES:]]
    ours, theirs = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        warm_up = _write_queries(queries[:QUERIES], Path(scratch, "warm-up"))
        longest = _write_queries(queries[-QUERIES:], Path(scratch, "longest"))
        for _ in range(rounds):
            times = _grid_times(scenarios)
            for method in METHODS:
                ours[method].append(times[f"{method}, longest"] * 1e3)
                for peer, command in peers.items():
                    ms, lengths = _ask(command, method, grid, warm_up, longest)
                    if not _agree(lengths, published):
                        raise SystemExit(f"{peer}: not the published lengths on {grid.name}")
                    theirs[method, peer].append(ms * 1e3)
    return [
        _line(f"{method}, {grid.stem}", peer, "µs", min(ours[method]), min(their_times))
        for (method, peer), their_times in theirs.items()
    ]


def _write_queries(queries: list[Scenario], path: Path) -> Path:
    np.savetxt(path, [(*query.start, *query.goal) for query in queries], fmt="%d")
    return path


def _agree(lengths: list[str], published: list[float]) -> bool:
    """Compare to four digits: a peer may add up diagonals with a rounded √2."""
    try:
        pairs = zip(map(float, lengths), published, strict=True)
        return all(math.isclose(found, length, rel_tol=1e-4) for found, length in pairs)
    except ValueError:
        return False


def _ask(command: list[str], *arguments: str | Path) -> tuple[float, list[str]]:
    """Run a peer. Return its time, and the lines that it printed before."""
    words = [*command, *map(str, arguments)]
    try:
        output = subprocess.check_output(words, text=True, timeout=PATIENCE_SECONDS)
        *lines, last = output.strip().splitlines()
        return float(last), lines
    except (OSError, subprocess.SubprocessError, ValueError) as error:
        raise SystemExit(f"{command[0]} gave no time: {error}") from error


def _middle(times: dict[str, float], names: list[str]) -> float:
    return float(median(times[name] for name in names))


def _line(measure: str, peer: str, unit: str, ours: float, theirs: float) -> Line:
    return measure, peer, unit, round(ours, 1), round(theirs, 1), round(theirs / ours, 2)


def _peer(text: str) -> tuple[str, list[str]]:
    name, _, command = text.partition("=")
    if not name or not command.strip():
        raise argparse.ArgumentTypeError(f"expected NAME=COMMAND, not {text!r}")
    return name, shlex.split(command)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("maps", type=Path, help="holds broodwar/standard and movingai/sc1")
    for option in ("--analyser", "--paths"):
        parser.add_argument(option, type=_peer, action="append", metavar="NAME=COMMAND")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    given = parser.parse_args()
    if not (given.analyser or given.paths) or given.rounds < 1:
        parser.error("give at least one peer and one round")
    lines, before = [], yardstick()
    if given.analyser:
        lines += compare_analysis(given.maps, dict(given.analyser), given.rounds)
    if given.paths:
        for name in PEER_MAPS:
            scenarios = given.maps / "movingai" / "sc1" / f"{name}.map.scen"
            lines += compare_paths(scenarios, dict(given.paths), given.rounds)
    print(f"The yardstick took {min(before, yardstick()):.1f} ms")
    print_rows(COLUMNS, lines, "table")


if __name__ == "__main__":
    main()
