"""Editing a save file as damage, or another version, would."""

import json
import zipfile

import numpy as np


def edit_save(path, edit):
    """`edit(document, arrays)` changes the parsed state.json and the bytes of arrays.bin."""
    with zipfile.ZipFile(path) as archive:
        document = json.loads(archive.read("state.json"))
        arrays = bytearray(archive.read("arrays.bin"))
    edit(document, arrays)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("state.json", json.dumps(document))
        archive.writestr("arrays.bin", bytes(arrays))


def columns_of(document, kind):
    """Those of the first group of entities that has the engine's component `kind`."""
    parts = (part for group in document["groups"] for part in group["components"])
    return next(part["columns"] for part in parts if part["type"] == f"sf.{kind}")


def array_of(entry, arrays):
    """A writable view."""
    return np.frombuffer(arrays, entry["$array"], int(np.prod(entry["shape"])), entry["at"])
