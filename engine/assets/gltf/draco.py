"""Draco-compressed primitives.

A few wrong bytes can make the Draco library allocate gigabytes, or loop where nothing can interrupt
it. So all of a file's Draco data is decoded at once, in a process that can be limited and ended.
"""

import contextlib
import io
import os
import pickle
import subprocess
import sys
from typing import NamedTuple

from stepframe.engine.arrays import Array
from stepframe.engine.assets import limits
from stepframe.engine.assets.gltf import draco_worker
from stepframe.engine.assets.gltf.buffers import Buffers
from stepframe.engine.assets.gltf.document import Document
from stepframe.engine.assets.gltf.draco_worker import Outcome
from stepframe.engine.assets.gltf.entry import Entry

_EXTENSION = "KHR_draco_mesh_compression"


class Decoded(NamedTuple):
    attributes: dict[str, Array]
    """By glTF attribute name."""
    indices: Array | None


class Draco:
    def __init__(self, document: Document, buffers: Buffers) -> None:
        self._document = document
        self._buffers = buffers
        self._outcomes: dict[int, Outcome] = {}
        """By buffer view."""

    def decode(self, primitive: Entry) -> Decoded:
        """What a primitive holds in Draco form: nothing, if it is not compressed."""
        packed = primitive.extension(_EXTENSION)
        if packed is None:
            return Decoded({}, None)
        if not self._outcomes:
            self._decode_all()
        by_id, indices = self._outcomes[packed.integer("bufferView")]
        ids = packed.child("attributes")
        attributes = {name: ids.choice(name, by_id) for name in ids.names()}
        # Each primitive gets its own copy, whatever counts its accessors claim.
        self._document.reading.spend(sum(4 * each.size for each in attributes.values()), packed)
        return Decoded(attributes, indices)

    def _decode_all(self) -> None:
        owners = {
            packed.integer("bufferView"): packed
            for mesh in self._document.table("meshes")
            for primitive in mesh.children("primitives")
            if (packed := primitive.extension(_EXTENSION))
        }
        views = [self._buffers.view(packed)[0] for packed in owners.values()]
        self._document.reading.spend(sum(map(len, views)), "the Draco data")
        outcomes, failure = _run([bytes(view) for view in views])
        if len(outcomes) < len(owners):
            raise list(owners.values())[len(outcomes)].fault(f"cannot be decompressed ({failure})")
        self._outcomes = dict(zip(owners, outcomes, strict=True))


def _run(streams: list[bytes]) -> tuple[list[Outcome], str]:
    """The outcomes up to the first stream that fails, and why that one does."""
    if getattr(sys, "frozen", False) or not sys.executable:  # A packaged game has no Python to run.
        output = io.BytesIO()
        failure = draco_worker.decode_all(streams, limits.DECODED_BYTES, output)
        return _outcomes_in(output.getvalue()), failure
    seconds = limits.DRACO_SECONDS * (1 + sum(map(len, streams)) / 1e6)
    search_path = os.pathsep.join(map(str, sys.path))
    try:
        done = subprocess.run(
            [sys.executable, "-P", draco_worker.__file__],
            input=pickle.dumps((streams, limits.DECODED_BYTES)),
            capture_output=True,
            timeout=seconds,
            env=os.environ | {"PYTHONPATH": search_path, "OPENBLAS_NUM_THREADS": "1"},
        )
    except subprocess.TimeoutExpired as expired:
        return _outcomes_in(expired.stdout or b""), f"it takes more than {seconds:.0f} s"
    except OSError as error:
        return [], f"the decoder does not start: {error}"
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return _outcomes_in(done.stdout), said or f"the decoder ended with status {done.returncode}"


def _outcomes_in(output: bytes) -> list[Outcome]:
    stream, outcomes = io.BytesIO(output), []
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            outcomes.append(pickle.load(stream))
    return outcomes
