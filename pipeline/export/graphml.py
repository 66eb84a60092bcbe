"""The region graph as GraphML: a node for each region, and an edge for each chokepoint."""

import json
import math
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from pipeline.map.map import Map
from pipeline.model.layers import Column

_TYPES = {int: "long", float: "double", bool: "boolean", str: "string", tuple: "string"}


def write_graphml(m: Map, path: Path) -> None:
    layers = m.layers()
    distances = [
        sum(math.dist(chokepoint.center, m.regions[n - 1].center) for n in chokepoint.regions)
        for chokepoint in m.chokepoints
    ]
    columns = {
        "node": layers["regions"].columns,
        "edge": layers["chokepoints"].columns | {"distance": Column(float, distances)},
    }
    places = {
        "node": [{"id": str(region.id)} for region in m.regions],
        "edge": [
            {"id": str(c.id), "source": str(c.region_a), "target": str(c.region_b)}
            for c in m.chokepoints
        ],
    }
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = Element("graph", edgedefault="undirected")
    for tag, own in columns.items():
        elements = [SubElement(graph, tag, place) for place in places[tag]]
        for name, (kind, values) in own.items():
            if name != "id":
                declared = {"for": tag, "attr.name": name, "attr.type": _TYPES[kind]}
                SubElement(root, "key", declared, id=f"{tag}_{name}")
                for element, value in zip(elements, values, strict=True):
                    if value is not None:
                        text = value if kind is str else json.dumps(value)
                        SubElement(element, "data", key=f"{tag}_{name}").text = text
    root.append(graph)
    indent(root)
    ElementTree(root).write(path, "utf-8", xml_declaration=True)
