"""The frame: from a world to a list of commands, which the GL back end then draws.

`_Stages.plan`, in planner.py, runs these stages in order. Each has a file of its name.

    cameras       the viewports, and the cameras in each
    render_list   which entities are drawn, in what order; it reads `renderables` and `visibility`,
                  and `listing` mends the items of the frame before
    poses         their world matrices and morph weights, between two steps
    palettes      the joint matrices of skins
    bounds        a sphere around each item
    motion        where each item was in the frame before, if that is needed
    lights        every light, at its render pose
    commands      for each camera in turn:
      view_blocks   its matrices, sky and fog, as shaders read them
      lights        those that reach it
      drawing       what features add: lines, sprites, particles and a game's own
      culling       the items in view, in drawing order
      detail        those of them that are near enough, and the level of detail of each
      batching      their instances, cut into draw calls, with their `tints`
      outlines      what is drawn again, to find the edges of what is `Outlined`
    shadows       the maps that those cameras asked for, whose commands come first; `kept_shadows`
                  leaves out those that the back end still holds
    the HUD       systems/hud/painter.py, whose commands come last

The stages from `render_list` to `bounds` fill in a `Scene`. `renderer` joins the planner to the
back end. `picking`, `skin_palette` and `deformed_vertices` answer a game's questions about a scene.
"""

from stepframe.components.atmosphere import Fog, Sky
from stepframe.components.camera import Camera, Viewport
from stepframe.components.detail import DrawDistance, LevelsOfDetail
from stepframe.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from stepframe.components.outlined import Outlined
from stepframe.components.renderable import Morph, Renderable, Skin, Tint
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.features.feature import Feature
from stepframe.engine.render.passes import (
    Accumulation,
    ColorState,
    DepthState,
    Effect,
    Pass,
    StencilState,
)

render = Feature(
    "render",
    types=[
        *(DrawDistance, LevelsOfDetail, Morph, Outlined, Renderable, Skin, Tint),
        *(AmbientLight, DirectionalLight, Fog, Panorama, PointLight, Sky, SpotLight),
        *(Accumulation, Camera, ColorState, DepthState, Effect, Pass, StencilState, Viewport),
    ],
)
