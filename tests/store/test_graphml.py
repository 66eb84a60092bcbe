"""The region graph, as networkx reads it."""

import networkx as nx
import numpy as np

from pipeline.export import export


def test_parallel_chokepoints_are_kept(analyze, tmp_path):
    walkable = np.ones((60, 80), bool)
    walkable[:, 38:42] = False
    walkable[8:12, 38:42] = walkable[45:51, 38:42] = True
    m = analyze(walkable)
    export(m, tmp_path / "m.graphml")
    graph = nx.read_graphml(tmp_path / "m.graphml", node_type=int)
    assert dict(graph.nodes(data="key")) == {region.id: region.key for region in m.regions}
    assert graph.nodes[1]["area"] == m.regions[0].area and graph.nodes[1]["is_scrap"] is False
    found = {number: (edge["key"], edge["width"]) for number, edge in graph[1][2].items()}
    assert found == {c.id: (c.key, c.width) for c in m.chokepoints} and len(found) == 2
