"""`warm`: from what a game is going to show, to the rehearsals and uploads that it needs."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from stepframe.components.atmosphere import Fog, Sky
from stepframe.components.camera import Camera
from stepframe.components.colliders import Collider
from stepframe.components.detail import LevelsOfDetail
from stepframe.components.hud import HudImage, Text
from stepframe.components.lights import DirectionalLight, PointLight, SpotLight
from stepframe.components.outlined import Outlined
from stepframe.components.particles import Emitter
from stepframe.components.renderable import Renderable, Tint
from stepframe.components.sprite import Sprite
from stepframe.engine import checks
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.kernels.sketches import IMAGES_PER_BATCH
from stepframe.engine.render import rehearsals
from stepframe.engine.render.quads import QuadMaterials, quad_batch
from stepframe.engine.render.sheet import Sheet
from stepframe.engine.text.canvas import Lettering, Rect
from stepframe.engine.text.font import as_fonts
from stepframe.engine.world.world import World
from stepframe.systems.hud.layout import scale_of
from stepframe.systems.hud.painter import fit
from stepframe.systems.lines.drawing import _look as look_of_lines
from stepframe.systems.loading.looks import looks_of
from stepframe.systems.particles.drawing import _dot as plain_particle
from stepframe.systems.physics.queries import overlapping
from stepframe.systems.render.detail import ladder_of
from stepframe.systems.render.inherited import owners_of
from stepframe.systems.render.warming import Request, Stage, Task, Warming

Work = list[Task | Request]

_SURROUNDINGS = Camera, DirectionalLight, Fog, Outlined, PointLight, Sky, SpotLight, Tint
_MOST_REQUESTS = 1000
"""In a world that nothing draws, such as a server's, where they would pile up for good."""
_WHITE = 1.0, 1.0, 1.0, 1.0


def warm(world: World, *things: object) -> None:
    """Compile and upload what `things` will need, a little in each frame. It changes no state.

    A thing is a `Model`, `Renderable`, `Material`, `Texture`, `Emitter`, `Sprite`, `Text`,
    `HudImage` or `Collider`. A `Camera`, light, `Sky`, `Fog`, `Tint` or `Outlined` says what they
    will be seen with, if the world lacks that so far. A `LevelsOfDetail` has the levels of the
    models and renderables beside it made too.

    With no things it warms all that the world holds, in view or not, and the engine's own shaders.
    What `setup` asks for is done with the first frame.
    """
    checks.instance(world, World, "world")
    details = [each for each in things if isinstance(each, LevelsOfDetail)]
    drawn = [each for each in things if not isinstance(each, (*_SURROUNDINGS, LevelsOfDetail))]
    requests: Work = []
    for each in drawn:  # A model is many requests, so that it weighs more in a load's progress.
        requests += _model(each) if isinstance(each, Model) else [_request_for(each)]
    # The HUD has a shader for each number of images that share a draw call.
    images = list(dict.fromkeys(each.texture for each in drawn if isinstance(each, HudImage)))
    most = min(len(images), IMAGES_PER_BATCH)
    requests += (partial(_hud_images, tuple(images[:count])) for count in range(2, most + 1))
    for detail in details:
        requests += (partial(_levels, each, detail) for each in _renderables_of(drawn))
    warming = world.cached(Warming)
    for each in things:
        if isinstance(each, _SURROUNDINGS):
            warming.surroundings[type(each)] = copy.copy(each)
    if not things:
        requests = [_all_in_the_world, _all_levels, _engines_own]
    if len(drawn) + len(details) < len(things) or not things:
        requests.insert(0, _views)
    if len(warming.requests) < _MOST_REQUESTS or warming.is_drawn:
        warming.requests.extend(requests)


def _request_for(thing: Any) -> Task | Request:
    """What it needs of `thing` is read now, since a component may be despawned."""
    if isinstance(thing, Renderable):
        return partial(_mesh, thing.mesh, thing.material, thing.cast_shadows)
    if isinstance(thing, Material):
        return thing
    if isinstance(thing, Texture):
        return thing.image
    if isinstance(thing, Emitter):
        return partial(_particles, thing.texture, thing.additive)
    if isinstance(thing, Sprite):
        return partial(_sprites, thing.sheet.texture)
    if isinstance(thing, Text):
        return partial(_text, _lettering(thing))
    if isinstance(thing, HudImage):
        return partial(_hud_images, (thing.texture,))
    if isinstance(thing, Collider):
        return _queries
    fix = "For a file, use sf.preload." if isinstance(thing, str) else "Leave it out."
    raise BadTypeError(
        "warm takes models, materials, textures and the components that are drawn, each as an "
        f"argument of its own, not {describe(thing)}. {fix}"
    )


def _views(stage: Stage) -> Work:
    return [rehearsals.of_view(look) for look in looks_of(stage)]


def _all_in_the_world(stage: Stage) -> Work:
    world = stage.world
    things = [each for each in world.storage.shared(Renderable).values if each is not None]
    for kind in (Emitter, Sprite, Text, HudImage):
        things += (component for _, component in world.query(kind))
    requests: dict[object, Any] = {}
    for request in map(_request_for, things):  # A thousand sprites of one sheet are one request.
        assert isinstance(request, partial)
        requests[request.func, request.args] = request
    return list(requests.values())


def _renderables_of(things: list[object]) -> list[Renderable]:
    nodes = (node for each in things if isinstance(each, Model) for node in each.nodes)
    of_models = (Renderable(each.mesh, each.material) for node in nodes for each in node.primitives)
    return [*dict.fromkeys(of_models), *(each for each in things if isinstance(each, Renderable))]


def _all_levels(stage: Stage) -> Work:
    storage = stage.world.storage
    if not storage.has(LevelsOfDetail):
        return []
    renderables, details = storage.shared(Renderable), storage.shared(LevelsOfDetail)
    rows = storage.rows(Renderable)
    owners = owners_of(storage, LevelsOfDetail, rows)
    pairs = np.unique([renderables.ids[rows], details.ids[owners]], axis=1).T.tolist()
    return [
        partial(_levels, renderables[kind], details[number]) for kind, number in pairs if number
    ]


def _levels(renderable: Renderable, detail: LevelsOfDetail, _: Stage) -> Work:
    material, casts = renderable.material, renderable.cast_shadows
    return [partial(_mesh, mesh, material, casts) for _, mesh in ladder_of(renderable, detail)]


def _engines_own(stage: Stage) -> Work:
    """The overlay is drawn as the HUD is."""
    blank = Texture(np.zeros((2, 2, 4), np.uint8))
    return [
        partial(_text, _lettering(Text("0"))),
        partial(_hud_images, (blank,)),
        *(partial(_particles, None, is_additive) for is_additive in (False, True)),
        partial(_sprites, blank),
        *(partial(_extra, *look_of_lines(is_on_top)) for is_on_top in (False, True)),
    ]


def _model(model: Model) -> Work:
    primitives = dict.fromkeys(each for node in model.nodes for each in node.primitives)
    looks = (
        (each.mesh, each.material_in(name))
        for name in (None, *model.variants)
        for each in primitives
    )
    return [partial(_mesh, *look, True) for look in dict.fromkeys(looks)]


def _mesh(mesh: Mesh, material: Material, casts: bool, stage: Stage) -> Work:
    work: Work = [material]
    for look in looks_of(stage) if len(mesh.indices) else ():
        for is_styled in (False, True) if _expects(stage, Tint) else (False,):
            work.append(rehearsals.of_mesh(look, mesh, material, is_styled))
            if casts and look.shadows:
                work.append(rehearsals.of_shadow(look, mesh, material, is_styled))
            if _expects(stage, Outlined):
                work.append(rehearsals.of_outline(look, mesh, material, is_styled))
    return work


def _expects(stage: Stage, kind: type) -> bool:
    return stage.world.storage.has(kind) or kind in stage.world.cached(Warming).surroundings


def _extra(mesh: Mesh, material: Material, stage: Stage) -> Work:
    """Particles, sprites and lines each have a colour of their own, and cast no shadow."""
    return [material, *(rehearsals.of_mesh(look, mesh, material, True) for look in looks_of(stage))]


def _particles(texture: Texture | None, is_additive: bool, stage: Stage) -> Work:
    materials = stage.world.cached(QuadMaterials)
    material = materials.get(texture or plain_particle(), additive=is_additive, facing=True)
    return _extra(quad_batch(material, 0, 1).mesh, material, stage)


def _sprites(texture: Texture, stage: Stage) -> Work:
    material = stage.world.cached(QuadMaterials).get(texture)
    square = quad_batch(material, 0, 1).mesh
    work = _extra(square, material, stage)
    if _expects(stage, Outlined):
        work += (rehearsals.of_outline(look, square, material, True) for look in looks_of(stage))
    return work


def _lettering(text: Text) -> Lettering:
    fonts = as_fonts(text.font)
    return Lettering(text.text, text.size, _WHITE, fonts, outline=text.outline)


def _text(lettering: Lettering, stage: Stage) -> Work:
    return list(_painted(stage, lambda: stage.canvas.text(lettering, 0, 0)))


def _hud_images(textures: tuple[Texture, ...], stage: Stage) -> Work:
    def paint() -> None:
        side = 2 / stage.canvas.ratio  # A box of less than a pixel would be left out.
        for texture in textures:
            stage.canvas.image(Rect(0, 0, side, side), texture, Rect(0, 0, 1, 1), _WHITE)

    return [*(texture.image for texture in textures), *_painted(stage, paint)]


def _painted(stage: Stage, paint: Callable[[], None]) -> Iterator[Task]:
    canvas = stage.canvas
    points, ratio = fit(stage.world.input.window_size, stage.frame.size)
    canvas.begin(points, ratio * scale_of(stage.world, points))
    paint()
    for batch in Sheet().batches_of(canvas):
        yield from (rehearsals.of_hud(look, batch) for look in looks_of(stage))


def _queries(stage: Stage) -> Work:
    """The first cast or overlap loads the code for all of them."""
    overlapping(stage.world, Collider.sphere(1), (0, 0, 0))
    return []
