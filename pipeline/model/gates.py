"""The network that HPA* searches, in cells.

A patch is a connected piece of one region's passable ground, or of a part of it where that is
large or has thin walls. A gate is a cell from which a unit steps from one patch into another.
Patches with gates have the lowest numbers, from 1.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.grid.ragged import Ragged

#: `chokepoint` is 0 between the parts of a region. The gate stands in `patch_a`.
GATE = np.dtype(
    [(name, np.int32) for name in ("chokepoint", "patch_a", "patch_b", "cell_row", "cell_column")]
)
#: A patch's box is covered by squares of `block` cells a side, on which detours are measured.
BLOCKS = ("top_row", "left_column", "block", "block_rows", "block_columns")
PATCH = np.dtype([(name, np.int64) for name in (*BLOCKS, "first_slot", "slots", "first_detour")])
#: One of a patch's gates. It repeats the gate's cell, so that a search reads memory in order.
SLOT = np.dtype([(name, np.int32) for name in ("gate", "cell_row", "cell_column")])


class Network(NamedTuple):
    #: By number, from 0, which has no gates.
    patches: NDArray[Any]
    #: Patch by patch, its gates in order.
    slots: NDArray[Any]
    #: By patch, block and slot: how much longer than straight the way is, in half blocks.
    detours: NDArray[np.uint8]
    gates: NDArray[Any]


class Gates(NamedTuple):
    #: Each passable cell's patch; 0 on blocked cells.
    grid: NDArray[Any]
    network: Network
    #: The way from each gate to each other, in steps. With hubs, that between the first of those.
    #: It is empty if there are too many gates even for hubs.
    cache: NDArray[np.int32]
    #: By gate: a row of (hub, steps) for each of its hubs. None has any if all gates are cached.
    hubs: Ragged


def lay_out_network(gate_columns: dict[str, Any], block_columns: dict[str, Any]) -> Network:
    """Return the network of these gates and their patches' blocks, with every detour 0."""
    gates = np.empty(len(gate_columns["patch_a"]), GATE)
    for name in GATE.names or ():
        gates[name] = gate_columns[name]
    patches = np.zeros(len(block_columns["block"]) + 1, PATCH)
    for name in BLOCKS:
        patches[name][1:] = block_columns[name]

    slots = np.empty(2 * len(gates), SLOT)
    slots["gate"] = gate = sides_by_slot(gates) // 2
    slots["cell_row"], slots["cell_column"] = gates["cell_row"][gate], gates["cell_column"][gate]

    counts = np.bincount(np.append(gates["patch_a"], gates["patch_b"]), minlength=len(patches))
    detours = counts * patches["block_rows"] * patches["block_columns"]
    patches["slots"], patches["first_slot"] = counts, counts.cumsum() - counts
    patches["first_detour"] = detours.cumsum() - detours
    return Network(patches, slots, np.zeros(detours.sum(), np.uint8), gates)


def sides_by_slot(gates: NDArray[Any]) -> NDArray[np.intp]:
    """Return `2 * gate + side` for each slot, where side 0 is the gate's `patch_a`."""
    return np.stack([gates["patch_a"], gates["patch_b"]], axis=1).ravel().argsort(kind="stable")
