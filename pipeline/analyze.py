"""The analysis, from a terrain to a stored map: the paper's five steps, then its caches."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pipeline.bases.sites import find_sites
from pipeline.geometry.contours import trace_obstacles
from pipeline.geometry.nodes import find_nodes
from pipeline.geometry.prune import medial_axis
from pipeline.geometry.simplify import simplify
from pipeline.geometry.voronoi import voronoi
from pipeline.map.map import Map
from pipeline.model.features import Layout
from pipeline.model.terrain import Terrain
from pipeline.state import State
from pipeline.store.writer import Writer
from pipeline.survey.chokepoints import measure_chokepoints
from pipeline.survey.regions import label_regions, measure_regions


def analyze(name: str, terrain: Terrain, store: Writer, done: Callable[[str], None]) -> Map:
    """Analyse and store the map. `done` is called with each stage's name as it ends.

    Three work at once: this thread, PostGIS, and a second thread. That one gets only the passes
    over whole grids, whose kernels release the GIL.
    """
    state = State(terrain)
    with ThreadPoolExecutor(1) as beside:
        # A head start on `state.grids`, which would raise any error again.
        beside.submit(lambda: (state.islands, state.clearance))
        store.put_map(name)
        done("input")
        state.sites = find_sites(terrain)
        done("bases")
        grids = beside.submit(state.grids)
        distances = beside.submit(lambda: state.exact_distances)
        contours = trace_obstacles(terrain)
        done("contours")
        diagram = voronoi(contours)
        done("voronoi")
        axis = medial_axis(diagram, terrain.profile.min_radius)
        done("prune")
        nodes = find_nodes(terrain, contours, diagram, axis)
        del diagram, axis  # hundreds of megabytes on a large map
        done("nodes")
        outlines = simplify(contours, nodes.corners.ravel())
        wait_for_split = store.split(outlines, nodes.probes, nodes.centres)
        done("simplify")

        store.put_scene(state)
        store.put_grids(**grids.result())
        done("areas and floods")
        obstacles, lines, polygons = wait_for_split()
        done("split")

        labels = label_regions(polygons, terrain.frame, contours.bare)
        store.put_grids(labels=labels)
        regions = measure_regions(terrain, nodes, polygons, labels)
        chokepoints = measure_chokepoints(terrain, nodes, lines, regions, labels)
        analysed = Map(name, Layout(terrain, obstacles, regions, chokepoints, labels), state)
        store.put_chokepoints(analysed)
        done("labels and features")
        closest = beside.submit(lambda: analysed.closest_chokepoint)
        store.put_gates(analysed)
        store.put_regions(analysed)
        distances.result()
        store.put_bases(analysed)
        store.put_grids(closest_chokepoint=closest.result())
        done("caches and roles")
    return analysed
