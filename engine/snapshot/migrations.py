"""Bringing the document of an older save up to the present format, one version at a time."""

from collections.abc import Callable, Iterator
from typing import Any

from stepframe.engine.snapshot.parts import PRIMITIVE, Use, own_names

Document = dict[str, Any]


def migrated(document: Document, version: int) -> Document:
    for migrate in _MIGRATIONS[version - 1 :]:
        document = migrate(document)
    return document


def _from_format_1(document: Document) -> Document:
    """Its flags and named tuples have no names, and go on being read by number and by position.

    Its models' nodes have none either, but the `Animator` beside each `ModelInstance` lists them.
    """
    objects, names_by_model = document["objects"], {}

    def arguments(reference: Document) -> Any:
        return objects[reference["ref"]]["arguments"]

    for instance, repertoire in _spawned_models(document):
        spawned, library = arguments(instance), arguments(arguments(repertoire)["library"])
        nodes = arguments(library["outline"])["nodes"]["items"]
        path = objects[spawned["model"]["ref"]]["from_game"]
        clips = [objects[clip["ref"]] for clip in library["clips"]["items"][:1]]
        is_its_own = all(clip.get("from_game", path) == path for clip in clips)
        if is_its_own and len(nodes) == len(spawned["nodes"]["items"]):
            spawned |= {"outline": library["outline"], "had_clips": True}
            names_by_model[spawned["model"]["ref"]] = [node["items"][0] for node in nodes]
    for model, names in names_by_model.items():
        _name_parts(objects, objects[model], names)
    chance = objects[document["rng"]["ref"]]
    if chance["type"] == "py.Generator":  # It goes on with the same numbers.
        chance["type"] = "py.PortableGenerator"
    return document | {"save_version": 1, "features": []}


def _spawned_models(document: Document) -> Iterator[tuple[Document, Document]]:
    """References to each `ModelInstance`, and to what the `Animator` on its entity can play."""
    for group in document["groups"]:
        parts = {part["type"]: part for part in group["components"]}
        if "sf.ModelInstance" in parts and "sf.Animator" in parts:
            played = parts["sf.Animator"]["columns"]["_repertoire"]
            repertoires = (played["values"][index] for index in played["index"])
            yield from zip(parts["sf.ModelInstance"]["each"], repertoires, strict=True)


def _name_parts(objects: list[Document], model: Document, names: list[str]) -> None:
    """Format 1 knows a mesh or an image by its node's index alone."""
    unique = own_names(names)
    for entry in objects:
        is_models = entry.get("file") == "Model" and entry["from_game"] == model["from_game"]
        if is_models and (match := PRIMITIVE.fullmatch(entry["part"])):
            node, primitive = int(match[1]), int(match[2])
            entry["uses"] = [Use(unique[node], node, primitive, None, None)]
            entry["nodes"] = len(names)


_MIGRATIONS: list[Callable[[Document], Document]] = [_from_format_1]
