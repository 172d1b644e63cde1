"""Checks that the nodes form a forest, and finds the roots of each scene."""

from collections import defaultdict

from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.model import Node, NodeSkin
from stepframe.engine.assets.reading import EXPORT_AGAIN
from stepframe.engine.errors import AssetError

_LINK_BYTES = 128


def read_scenes(document: Document, nodes: tuple[Node, ...]) -> tuple[tuple[int, ...], ...]:
    """The roots of each scene. A scene holds the joints of all of its skins."""
    root_of = _roots(nodes)
    skins_under: dict[int, dict[NodeSkin, None]] = defaultdict(dict)
    for index, node in enumerate(nodes):
        if node.skin:
            skins_under[root_of[index]][node.skin] = None
    scenes = []
    for entry in document.table("scenes"):
        # Some exporters list children too, and some leave the skeleton out.
        listed = entry.indices("nodes", document.table("nodes"), "nodes")
        roots = list(dict.fromkeys(root_of[index] for index in listed))
        present = set(roots)
        for root in roots:  # It grows meanwhile.
            for skin in skins_under[root]:
                document.reading.spend(_LINK_BYTES * len(skin.joints), entry)
                absent = {root_of[joint] for joint in skin.joints} - present
                present |= absent
                roots += sorted(absent)
        scenes.append(tuple(roots))
    return tuple(scenes) or (tuple(sorted(set(root_of))),)


def _roots(nodes: tuple[Node, ...]) -> list[int]:
    """For each node, the root of its tree."""
    parents: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children:
            if parents.setdefault(child, index) != index:
                raise AssetError(
                    f"nodes[{child}] is a child of both nodes[{parents[child]}] and "
                    f"nodes[{index}], but a node has one parent, and no cycle. {EXPORT_AGAIN}"
                )
    root_of = [-1] * len(nodes)
    pending = [(index, index) for index in range(len(nodes)) if index not in parents]
    while pending:
        index, root = pending.pop()
        root_of[index] = root
        pending += [(child, root) for child in nodes[index].children]
    if -1 in root_of:
        index = root_of.index(-1)
        for _ in nodes:  # From below a cycle, this many steps up end on it.
            index = parents[index]
        raise AssetError(f"nodes[{index}] is its own ancestor, in a cycle. {EXPORT_AGAIN}")
    return root_of
