"""What an asset counts for in a checksum: whatever can decide play, and not how it looks or sounds.

A picture that a game made with `np.sin`, or a sound that a library decoded, differs between
machines in its last bits. Peers that differ in nothing else must have one checksum.
"""

from typing import Any

import numpy as np

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.assets.shader import Shader
from stepframe.engine.assets.sound import Sound
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.maths.chance import PortableGenerator
from stepframe.engine.snapshot import assets
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.encoding import Digester, digest
from stepframe.engine.snapshot.objects import Place
from stepframe.engine.text.font import Font
from stepframe.engine.value import Immutable


class PlayDigester(Digester):
    """Its document tells apart the same states as a checksum, and so can say where they differ."""

    def asset(self, asset: Any, place: Place) -> Any:
        return {"type": self.name_of(type(asset)), "digest": digest_for_play(asset)}

    def _sort_key(self, value: Any, depth: int = 4) -> str:
        if isinstance(value, Immutable):
            return f"{self.name_of(type(value))} {digest_for_play(value)}"
        return super()._sort_key(value, depth)


class LookDigester(Digester):
    """Its document has all the content of assets. The checksums of scheme 1 hashed that."""

    def kind(self, kind: type, place: Place) -> Any:
        return self.name_of(np.random.Generator if kind is PortableGenerator else kind)

    def _fields(self, kind: type, fields: dict[str, Any], place: Place) -> dict[str, Any]:
        newer = getattr(kind, "_not_in_scheme_1", ())
        older = {name: value for name, value in fields.items() if name not in newer}
        return super()._fields(kind, older, place)


def digest_for_play(asset: Any) -> str:
    if "_play_digest" not in asset.__dict__:
        fields = PlayDigester(Objects({}))._fields(object, _what_counts(asset), (object, None, 0))
        asset.__dict__["_play_digest"] = digest(fields)
    found: str = asset.__dict__["_play_digest"]
    return found


def _what_counts(asset: Any) -> dict[str, Any]:
    if assets.may_change(asset) or isinstance(asset, (Material, Shader, Panorama, Font)):
        return {}
    if recipe := assets.recipe_of(asset):
        arguments = dict(sorted(recipe.arguments.items()))
        return {"call": (recipe.maker.__qualname__, recipe.part), "arguments": arguments}
    if isinstance(asset, Mesh):
        targets = 0 if asset.morph_positions is None else len(asset.morph_positions)
        return {"counts": (len(asset.positions), len(asset.indices), targets)}
    if isinstance(asset, Texture):
        return {"image": asset.image}
    if isinstance(asset, Image):
        return {"size": asset.size}
    if isinstance(asset, Sound):
        return {"duration": asset.duration}
    own_form = getattr(asset, "_for_checksum", None)
    return own_form() if own_form else assets.content_of(asset)
