"""The benchmarks that need no real maps run, and refuse a peer that is wrong."""

import sys

import pytest

from benchmarks import grounds, growth, peers

#: Answers as a pathfinder would on open ground along a row, with its lengths scaled.
PEER = """
import sys
for line in open(sys.argv[-1]):
    x, _, goal, _ = map(int, line.split())
    print(abs(goal - x) * float(sys.argv[1]))
print(2.5)
"""


@pytest.fixture
def scenarios(tmp_path):
    rows = "\n".join(["." * 20] * 4)
    (tmp_path / "open.map").write_text(f"type octile\nheight 4\nwidth 20\nmap\n{rows}\n")
    lines = [f"0\topen.map\t20\t4\t0\t1\t{goal}\t1\t{goal}" for goal in range(2, 20)]
    (tmp_path / "open.map.scen").write_text("\n".join(["version 1", *lines]))
    return tmp_path / "open.map.scen"


def test_a_pathfinder_is_timed_by_its_own_report(scenarios):
    lines = peers.compare_paths(scenarios, {"peer": [sys.executable, "-c", PEER, "1"]}, rounds=1)
    assert [(line[0], line[4]) for line in lines] == [
        ("distance, open", 2500),
        ("path, open", 2500),
    ]


@pytest.mark.parametrize(("scale", "message"), [("1.01", "published lengths"), ("x", "no time")])
def test_a_peer_that_is_wrong_or_fails_is_refused(scenarios, scale, message):
    with pytest.raises(SystemExit, match=message):
        peers.compare_paths(scenarios, {"peer": [sys.executable, "-c", PEER, scale]}, rounds=1)


def test_every_feature_runs_on_a_floor_plan_and_leaves_nothing_stored(db, tmp_path):
    before = db.maps()
    measures = dict(growth.times(db, grounds.floor_plan(128), tmp_path))
    assert {"analyze", "SQL route", "load"} <= measures.keys() and db.maps() == before
