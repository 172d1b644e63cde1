"""The kinds of view that things are warmed for."""

from typing import Any

from stepframe.components.atmosphere import Fog, Sky
from stepframe.components.camera import Camera
from stepframe.components.lights import DirectionalLight, PointLight, SpotLight
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.render.frame import Frame, View
from stepframe.engine.render.rehearsals import Look
from stepframe.engine.world.world import World
from stepframe.systems.render.warming import Stage, Warming


def looks_of(stage: Stage) -> list[Look]:
    """Those of the frame's own views, and each camera's with all that the world has or expects."""
    world = stage.world
    present = [_of_view(stage.frame, view) for view in stage.frame.views]
    fullest = _fullest(world, world.cached(Warming).surroundings)
    looks = [*present, *fullest]
    if not _has_shadows(world, DirectionalLight):  # A lamp has none while it is out of view.
        looks += (look._replace(shadows=False) for look in fullest)
    return list(dict.fromkeys(looks))


def _of_view(frame: Frame, view: View) -> Look:
    return Look(
        sky=view.sky,
        foggy=view.foggy,
        shadows=view.shadows_at is not None,
        blooms=frame.glows,
        blurs=frame.motion is not None,
        effects=tuple(view.effects),
        is_agx=view.is_agx,
        occludes=view.ambient_occlusion > 0,
        is_temporal=view.history is not None,
        has_temporal_target=frame.is_temporal,
    )


def _fullest(world: World, expected: dict[type, Any]) -> list[Look]:
    def every(kind: type[Any]) -> list[Any]:
        held = [component for _, component in world.query(kind)]
        return [expected[kind], *held] if kind in expected else held

    cameras, skies = every(Camera), every(Sky)
    shared = Look(
        sky=(skies[0].panorama or Panorama.gradient()) if skies else None,
        foggy=bool(every(Fog)),
        shadows=any(
            _has_shadows(world, kind) for kind in (DirectionalLight, PointLight, SpotLight)
        ),
        blooms=any(camera.bloom for camera in cameras),
        blurs=any(camera.motion_blur for camera in cameras),
        effects=tuple(dict.fromkeys(effect for camera in cameras for effect in camera.effects)),
        has_temporal_target=any(camera.temporal_antialiasing for camera in cameras),
    )
    own = [
        shared._replace(
            shadows=shared.shadows and camera.shadows,
            is_agx=camera.tonemap == "agx",
            occludes=camera.ambient_occlusion > 0,
            is_temporal=camera.temporal_antialiasing,
        )
        for camera in cameras
    ]
    return own or [shared]


def _has_shadows(world: World, kind: Any) -> bool:
    expected = world.cached(Warming).surroundings.get(kind)
    if expected is not None and expected.shadows:
        return True
    storage = world.storage
    return storage.has(kind) and bool(storage.columns(kind)["shadows"][storage.rows(kind)].any())
