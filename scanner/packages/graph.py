"""Paths through a dependency graph."""

from collections import deque
from collections.abc import Iterable, Mapping


def shortest_paths(root: str, edges: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, ...]]:
    """For each node that `root` reaches, the nodes in between. Of equal paths, the first by name."""
    paths: dict[str, tuple[str, ...]] = {root: ()}
    pending = deque([root])
    while pending:
        node = pending.popleft()
        for child in sorted(edges.get(node, ())):
            if child not in paths:
                paths[child] = () if node == root else (*paths[node], node)
                pending.append(child)
    return paths
