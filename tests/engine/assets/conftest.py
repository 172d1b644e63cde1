import itertools

import pytest

from stepframe.engine.assets.loading import load_model
from stepframe.engine.errors import AssetError
from support.gltf_builder import GltfBuilder


@pytest.fixture
def gltf():
    return GltfBuilder()


@pytest.fixture
def load(gltf, tmp_path):
    """Loads what `gltf` holds now, with a node for each further primitive given."""
    numbers = itertools.count()

    def load(*primitives):
        for primitive in primitives:
            gltf.node(mesh=gltf.mesh(primitive))
        return load_model(gltf.write(tmp_path / f"model{next(numbers)}.glb"))

    return load


@pytest.fixture
def mesh_of(load):
    return lambda primitive: load(primitive).nodes[-1].primitives[0].mesh


@pytest.fixture
def refusal():
    """The message with which a file is refused, checked to be one line that names the file."""

    def refusal(path, load=load_model):
        with pytest.raises(AssetError) as caught:
            load(path)
        message = str(caught.value)
        assert path.name in message
        assert message.isprintable()
        assert message.endswith(".")
        return message

    return refusal
