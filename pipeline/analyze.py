"""The analysis, from a terrain to its record. Each stage is a function of plain data."""

from collections.abc import Callable

from pipeline.bases.describe import closest_bases, describe_bases, list_unserved
from pipeline.bases.distances import distances_between_bases, flood_from_starts
from pipeline.bases.roles import find_roles
from pipeline.bases.sites import find_sites
from pipeline.geometry.blockers import find_piles, find_ramps
from pipeline.geometry.contours import trace_obstacles
from pipeline.geometry.homes import place_halls
from pipeline.geometry.nodes import find_nodes
from pipeline.geometry.prune import medial_axis
from pipeline.geometry.shapes import Cutting, Faces, draw_obstacles, draw_walls
from pipeline.geometry.simplify import simplify
from pipeline.geometry.voronoi import voronoi
from pipeline.grid.clearance import clearance
from pipeline.model.record import Record
from pipeline.model.terrain import Terrain
from pipeline.navigation.hpa.gates import build_gates
from pipeline.schedule import Schedule
from pipeline.survey.areas import find_areas
from pipeline.survey.chokepoints import closest_chokepoints, measure_chokepoints
from pipeline.survey.gaps import measure_gaps
from pipeline.survey.ground import find_land, label_islands, passable_ground
from pipeline.survey.regions import label_regions, measure_regions


def analyze(
    name: str, terrain: Terrain, split: Callable[[Cutting], Faces], run: Schedule
) -> Record:
    """List the stages with `run`. The record's parts are pending until that has finished."""
    # The paper's steps
    contours = run(trace_obstacles, terrain)
    diagram = run(voronoi, contours)
    axis = run(medial_axis, diagram, terrain.profile.min_radius)
    sites = run(find_sites, terrain)
    halls = run(place_halls, terrain, sites, diagram, axis)
    piles, ramps = run(find_piles, terrain, contours), run(find_ramps, terrain, contours)
    nodes = run(find_nodes, terrain.profile, contours, diagram, axis, halls, piles, ramps)
    outlines = run(simplify, contours, nodes.corners)
    cutting = run(draw_walls, terrain.frame, outlines, nodes)
    faces = run.in_database(split, cutting)
    labels = run(label_regions, terrain.frame, faces.polygons, contours.bare)

    # Bases
    land = run(find_land, terrain)
    passable = run(passable_ground, terrain, (), land)
    islands = run(label_islands, passable)
    bases = run(describe_bases, terrain, sites, labels, islands)
    regions = run(measure_regions, terrain, nodes, faces.polygons, labels, islands, bases)

    # Blockers
    gaps = run(measure_gaps, terrain, nodes.ends, nodes.mouths, contours.ground, passable)
    chokepoints = run(measure_chokepoints, terrain, nodes, faces.lines, regions, labels, gaps)

    # Caches
    gates = run(build_gates, labels, passable, nodes.ends, nodes.regions)
    from_starts = run(flood_from_starts, terrain, passable, sites)
    base_steps = run(distances_between_bases, terrain, passable, gates, sites, from_starts)

    return Record(
        name=name,
        terrain=terrain,
        obstacles=run(draw_obstacles, terrain.frame, outlines),
        regions=regions,
        chokepoints=chokepoints,
        bases=bases,
        labels=labels,
        islands=islands,
        gates=gates,
        base_steps=base_steps,
        roles=run(find_roles, terrain, regions, chokepoints, bases, base_steps),
        unserved=run(list_unserved, sites),
        areas=run(find_areas, terrain, land),
        closest_chokepoint=run(
            closest_chokepoints, terrain, nodes.ends, contours.bare, passable, gaps
        ),
        closest_base=run(closest_bases, terrain, passable, sites),
        clearance=run(clearance, passable, terrain.profile.width_step),
    )
