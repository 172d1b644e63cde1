"""Answers what input asks about the local player's cameras and menus."""

import weakref

from stepframe.components.players import LocalMenu, open_menus
from stepframe.engine.errors import StateError
from stepframe.engine.input.intent import Click
from stepframe.engine.input.levels import Pair
from stepframe.engine.input.seats import Senses, from_middle
from stepframe.engine.input.state import seats_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.running import drags_widget, is_typing, uses_key
from stepframe.systems.hud.sharing import Outbox
from stepframe.systems.rigs.owners import WHOLE, owner_of, player_with_mouse, shown_cameras
from stepframe.systems.rigs.turning import can_turn, has_this_mouse, is_dragged, looks, stick_scale


def give_senses(world: World) -> None:
    seats_of(world.input).senses = _WorldSenses(world)


class _WorldSenses(Senses):
    def __init__(self, world: World) -> None:
        self._world_ref = weakref.ref(world)

    @property
    def _world(self) -> World:
        world = self._world_ref()
        if world is None:
            raise StateError("This input's world is gone. Keep the world while you use it.")
        return world

    def pointer(self, position: Pair, window: tuple[int, int]) -> Pair:
        """The view is that of the player's oldest camera, or else of the oldest that is shown."""
        world, player = self._world, player_with_mouse(self._world)
        cameras = [(e, camera) for e, camera in shown_cameras(world) if camera.target is None]
        own = [(e, camera) for e, camera in cameras if owner_of(world, e) == player]
        viewport = (own or cameras)[0][1].viewport if cameras else None
        x, y, across, down = WHOLE if viewport is None else viewport.rect
        width, height = window
        return from_middle(position, (x * width, y * height, across * width, down * height))

    def turns_rigs(self) -> bool:
        world = self._world
        return can_turn(world) and any(
            rig.sensitivity and is_dragged(world, rig) and has_this_mouse(world, entity)
            for entity, rig in looks(world)
        )

    def stick_scale(self) -> Pair:
        world = self._world
        is_used = any(rig.action and has_this_mouse(world, entity) for entity, rig in looks(world))
        return stick_scale(world) if is_used else super().stick_scale()

    def take_click(self, tick: int) -> Click | None:
        return self._world.cached(Outbox).take(tick)

    def is_typing(self) -> bool:
        world = self._world_ref()  # A key may be pressed on an input that has outlived it.
        return world is not None and is_typing(world)

    def drags_widget(self) -> bool:
        return drags_widget(self._world)

    def hud_uses(self, key: str) -> bool:
        return uses_key(self._world, key)

    def is_in_menu(self) -> bool:
        if is_typing(self._world):
            return True
        if not open_menus:
            return False
        return any(menu in open_menus for _, menu in self._world.query(LocalMenu))
