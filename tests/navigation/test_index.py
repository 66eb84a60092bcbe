import numpy as np
import pytest

from benchmarks.grounds import joined_rooms
from pipeline.grid.flood import flood
from pipeline.grid.moves import legal_moves
from pipeline.navigation.exact.corners import END, FIRST, link_corners
from pipeline.navigation.exact.index import Index, build_index, look_up_pairs
from tests.navigation.oracle import random_ground


def test_both_ends_list_each_link_once():
    for seed in range(60):
        ground = random_ground(seed)
        cells, _, (spans, links) = link_corners(ground, legal_moves(ground), 10**5)
        listed = [
            (corner, int(link["other"]), int(link["length"]))
            for corner in range(cells.size)
            for link in links[spans[corner, FIRST] : spans[corner, END]]
        ]
        assert sorted(listed) == sorted({(other, one, length) for one, other, length in listed})


@pytest.mark.parametrize("seed", range(12))
def test_the_index_agrees_with_a_flood_at_every_cell(seed):
    ground = random_ground(seed, 120)
    tables, cells = build_index(ground, legal_moves(ground)), np.flatnonzero(ground)
    for start in np.random.default_rng(seed).choice(cells, 3):
        found = np.empty(cells.size)
        look_up_pairs(tables, np.full(cells.size, start), cells, found)
        np.testing.assert_array_equal(found, flood(ground, [start]).distance.flat[cells])


def test_the_index_grows_as_the_map_does():
    def links_per_corner(side):
        ground = joined_rooms(side, room=8, door=2, loops=0.3)
        index = Index(*build_index(ground, legal_moves(ground)))
        return index.above.size / index.cells.size

    assert links_per_corner(800) < 1.25 * links_per_corner(250)
