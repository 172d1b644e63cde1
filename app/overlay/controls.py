"""`Overlay`: its keys and clicks, and the rows that it shows."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from stepframe.engine.arrays import Longs
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.features.feature import Feature
from stepframe.engine.input.keys import KEYBOARD
from stepframe.engine.input.levels import ANY
from stepframe.engine.replay.history import History
from stepframe.engine.text.canvas import CLEAR
from stepframe.engine.world.world import World
from stepframe.overlay.fields import shown
from stepframe.overlay.inspector import ONLINE, Inspector
from stepframe.overlay.view import (
    BLUE,
    GOLD,
    GRAPH,
    MARGIN,
    RED,
    WHITE,
    WIDTH,
    Cell,
    Row,
    View,
    cell_rects,
    room_for_rows,
    words,
)
from stepframe.systems.hud.painter import OnTop, fit
from stepframe.systems.navigation.mesh import NavMesh
from stepframe.systems.render.picking import entity_at
from stepframe.systems.render.renderer import Renderer

_TOGGLE = "f3", ANY
_SYSTEMS = 10
"""How many of the slowest are listed."""
_ENTITIES = 10
"""On a page of the list."""
_REFRESH = 0.25
"""Seconds between changes of the figures, which could not be read if they changed each frame."""
_REPEAT_AFTER = 0.4
"""Seconds for which F6 is held before it makes a step in each frame."""
_SHIFT = frozenset({"left_shift", "right_shift"})
_CTRL = frozenset({"left_ctrl", "right_ctrl"})
_NO_EARLIER_STEP = "No earlier step is kept. Only the latest ones with the overlay open are."


class Overlay:
    """Call `update` once a frame, after `world.advance` and before `renderer.draw`.

    F3 opens it. Then F4 shows colliders, Shift+F4 navigation, F5 pauses, F6 steps, Shift+F6 steps
    back, F7 and F8 choose an entity, and F2 edits it.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.is_open = False
        self.shows_colliders = False
        self.shows_navigation = False
        self.selected: int | None = None
        self._view = View(world)
        self._watching = False
        self._outer_timings: dict[str, float] | None = None
        self._frames, self._seconds = 0, 0.0
        """Since the figures were last made."""
        self._figures: list[Row] = []
        self._of_features: list[Row] = []
        self._entities: Longs = np.zeros(0, np.int64)
        self._first = 0
        """The index of the first entity that the list shows."""
        self._history = History()
        self._inspector = Inspector(world, self._history)
        self._refusal = ""
        """Why the latest pause or step was not made."""
        self._step_held = 0.0
        """For how many seconds F6 has been down."""
        self._size: tuple[float, float] = 0, 0
        self._scrolled = 0
        """How many rows of the right panel are off its top."""

    def update(self, renderer: Renderer) -> None:
        """Act on this frame's input, and have the next `renderer.draw` show the result."""
        keys = self.world.input
        pressed = keys._shown.pressed
        self.is_open ^= _TOGGLE in pressed
        if self.is_open != self._watching:
            self._watch()
        if not self.is_open:
            return
        self._frames += 1
        self._seconds += self.world.time.frame_dt
        self._view.frame_times.append(self.world.time.frame_dt)
        if self._seconds >= _REFRESH or not self._figures:
            self._measure(renderer)
        self._inspector.show(self.selected)
        self._read_input()
        self._size = fit(keys.window_size, renderer.size)[0] if all(renderer.size) else (0, 0)
        self._arrange()

    def take_click(self, point: tuple[float, float]) -> bool:
        """Act on a click, if it is for the overlay. If so, the host can keep it from the game."""
        if not self.is_open:
            return False
        self._inspector.leave()
        if not self._is_on_a_panel(point):
            return self._pick(point)
        for rect, row in self._view.rows:
            if row.action and rect.contains(point):
                row.action(self)
        if cell := self._cell_at(point):
            self._inspector.click(cell.place)
        return True

    def take_key(self, key: str) -> bool:
        """As `take_click`, for the press of a key. It takes them while a number is being edited."""
        is_for_the_game = key in _SHIFT or key in _CTRL or re.fullmatch(r"f\d+", key)
        if not self.is_open or self._inspector.cursor is None or is_for_the_game:
            return False
        self._inspector.press(key, self._nudge_size())
        return True

    def take_text(self, text: str) -> bool:
        """As `take_key`, for typed text."""
        if not self.is_open or self._inspector.cursor is None:
            return False
        self._inspector.type(text)
        return True

    def take_scroll(self, notches: float) -> bool:
        """As `take_click`, for the wheel."""
        point = self.world.input.mouse_position
        if not (self.is_open and self._is_on_a_panel(point)):
            return False
        cell, way = self._cell_at(point), int(np.sign(notches))
        if cell and cell.is_current:
            self._inspector.nudge(way * self._nudge_size())
        else:
            self._scrolled -= 3 * way
        return True

    def forget(self) -> None:
        """Drop the steps that it could go back to, as when the game's classes have changed."""
        self._history.forget()
        if self._watching:
            self._history.keep_present(self.world)

    def _read_input(self) -> None:
        """The window keeps from the world what the overlay takes. Another loop need not."""
        shown = self.world.input._shown  # A step replaces it.
        pressed = sorted(key for key, pad in shown.pressed if pad == ANY)
        has_shift = self._is_down(_SHIFT) or not _SHIFT.isdisjoint(pressed)
        for key in pressed:
            if key == "f4" and has_shift and self.world.has_resource(NavMesh):
                self._toggle_navigation()
            elif key in _KEYS:
                _KEYS[key](self)
        is_held = ("f6", ANY) in self.world.input._now.held
        self._step_held = self._step_held + self.world.time.frame_dt if is_held else 0.0
        if "f6" in pressed:
            self._step_held = 0.0
        if "f6" in pressed or self._step_held > _REPEAT_AFTER:
            (self._step_back if has_shift else self._step)()
        if "mouse_left" in pressed:
            self.take_click(self.world.input.mouse_position)
        if shown.wheel[1]:
            self.take_scroll(shown.wheel[1])
        self.take_text(shown.text)
        for key in pressed:
            if key in KEYBOARD:
                self.take_key(key)

    def _is_down(self, keys: frozenset[str]) -> bool:
        return any((key, ANY) in self.world.input._now.down for key in keys)

    def _nudge_size(self) -> float:
        return 10 if self._is_down(_SHIFT) else 0.1 if self._is_down(_CTRL) else 1

    def _is_on_a_panel(self, point: tuple[float, float]) -> bool:
        return any(panel.contains(point) for panel in self._view.panels)

    def _cell_at(self, point: tuple[float, float]) -> Cell | None:
        for row_rect, row in self._view.rows:
            if row.cells and row_rect.contains(point):
                for rect, cell in zip(cell_rects(row_rect, len(row.cells)), row.cells, strict=True):
                    if rect.contains(point):
                        return cell
        return None

    def _pick(self, point: tuple[float, float]) -> bool:
        """With Ctrl, a click in the scene selects what is drawn there."""
        if not (self._is_down(_CTRL) and all(self._size)):
            return False
        width, height = self._size
        self.selected = entity_at(self.world, point, (round(width), round(height)))
        self._list_entities()
        if self.selected is not None:
            index = int(np.searchsorted(self._entities, self.selected))
            self._first = index - index % _ENTITIES
        return True

    def _watch(self) -> None:
        world, self._watching = self.world, self.is_open
        if self.is_open:
            self._outer_timings, world._loop.timings = world._loop.timings, {}
            self._frames, self._seconds, self._figures = 0, 0.0, []
            self._view.frame_times.clear()
            world.watch(self._history)
        else:
            world._loop.timings = self._outer_timings
            world.unwatch(self._history)
            self._inspector.leave()
        self._refusal = ""
        self.forget()
        world.cached(OnTop).paint = self._view.paint if self.is_open else None

    def _measure(self, renderer: Renderer) -> None:
        """Times are means for a frame."""
        world, frames = self.world, self._frames
        rate = f"{frames / self._seconds:.0f} fps" if self._seconds else ""
        worst = max(self._view.frame_times)
        rows = [Row(rate, f"{_ms(self._seconds / frames)}, worst {_ms(worst)}", WHITE)]
        for name, value in renderer.stats._asdict().items():
            text = _ms(value) if name.endswith("_time") else f"{value:,}"
            rows.append(Row(name.replace("_", " "), text))
        timings = sorted((world._loop.timings or {}).items(), key=lambda item: -item[1])
        rows.append(Row("Systems", _ms(sum(time for _, time in timings) / frames), GOLD))
        for name, seconds in timings[:_SYSTEMS]:
            rows.append(Row(name.rpartition("<locals>.")[2], _ms(seconds / frames)))
        self._figures, self._frames, self._seconds, world._loop.timings = rows, 0, 0.0, {}
        self._of_features = [row for each in world.features for row in _panel_of(each, world)]
        if world.online is not None:
            self._of_features[:0] = _titled("Online", world.online.figures())
        self._list_entities()

    def _list_entities(self) -> None:
        self._entities = self.world.storage.entities[self.world.storage.rows()]

    def _toggle_colliders(self) -> None:
        self.shows_colliders ^= True

    def _toggle_navigation(self) -> None:
        self.shows_navigation ^= True

    def _may_change_time(self) -> bool:
        self._refusal = "" if self.world.online is None else ONLINE
        return not self._refusal

    def _toggle_pause(self) -> None:
        if self._may_change_time():
            self.world.time.paused ^= True

    def _step(self) -> None:
        if self._may_change_time():
            self.world.time.paused = True
            self.world.step()
            self._list_entities()

    def _step_back(self) -> None:
        if not self._may_change_time():
            return
        if self._history.steps:
            self._history.go_back(self.world)
            self._list_entities()
        else:
            self.world.time.paused = True
            self._refusal = self._history.fault or _NO_EARLIER_STEP

    def _edit(self) -> None:
        self._inspector.show(self.selected)
        self._inspector.toggle()

    def _select(self, entity: int) -> None:
        self.selected = None if entity == self.selected else entity

    def _move_selection(self, by: int) -> None:
        self._list_entities()
        if len(self._entities):
            at = np.searchsorted(self._entities, self.selected or 0, "right" if by > 0 else "left")
            index = (int(at) + min(by, 0)) % len(self._entities)
            self.selected, self._first = int(self._entities[index]), index - index % _ENTITIES

    def _turn_page(self, by: int) -> None:
        pages = max(-(-len(self._entities) // _ENTITIES), 1)
        self._first = (self._first // _ENTITIES + by) % pages * _ENTITIES

    def _arrange(self) -> None:
        world, view, (width, height) = self.world, self._view, self._size
        if self.selected is not None and not world.exists(self.selected):
            self.selected = None
        self._inspector.show(self.selected)
        view.selected, view.shows_colliders = self.selected, self.shows_colliders
        view.shows_navigation = self.shows_navigation
        view.panels, view.rows = [], []
        view.add_panel(MARGIN, GRAPH + MARGIN, height, self._switch_rows() + self._figures)
        right = max(width - WIDTH - MARGIN, WIDTH + 2 * MARGIN)
        rows = self._of_features + self._entity_rows() + self._field_rows()
        view.add_panel(right, 0, height, self._in_view(rows, room_for_rows(right, height)))

    def _in_view(self, rows: list[Row], room: int) -> list[Row]:
        """It scrolls to the cursor when that has moved, and to what the inspector says there."""
        if self._inspector.take_attention():
            wanted = [
                index
                for index, row in enumerate(rows)
                if row.color is RED or any(cell.is_current for cell in row.cells)
            ]
            if wanted:
                self._scrolled = min(max(self._scrolled, wanted[-1] + 1 - room), wanted[0])
        self._scrolled = max(min(self._scrolled, len(rows) - room), 0)
        return rows[self._scrolled :]

    def _switch_rows(self) -> list[Row]:
        time = self.world.time
        switches = [
            ("F4  Colliders", "on" if self.shows_colliders else "off", Overlay._toggle_colliders),
            ("F5  Pause", "on" if time.paused else "off", Overlay._toggle_pause),
            ("F6  Step", f"tick {time.tick:,}", Overlay._step),
            ("Shift+F6  Back", f"{self._history.steps:,} kept", Overlay._step_back),
        ]
        if self.world.has_resource(NavMesh):
            state = "on" if self.shows_navigation else "off"
            switches.insert(1, ("Shift+F4  Navigation", state, Overlay._toggle_navigation))
        rows = [Row(label, value, WHITE, BLUE, action) for label, value, action in switches]
        return rows + words(self._refusal, RED)

    def _entity_rows(self) -> list[Row]:
        world = self.world
        self._turn_page(0)
        rows = [Row("Entities  (F7, F8)", f"{world.count():,}", GOLD)]
        for entity in self._entities[self._first : self._first + _ENTITIES].tolist():
            is_alive = world.exists(entity)
            parts = world.components(entity) if is_alive else {}
            kinds = ", ".join(kind.__name__ for kind in parts)
            label = f"{entity}  {(is_alive and world.name(entity)) or kinds}"
            back = BLUE if entity == self.selected else CLEAR
            rows.append(Row(label, back=back, action=partial(Overlay._select, entity=entity)))
        if len(self._entities) > _ENTITIES:
            for label, key in (("F9  Earlier", "f9"), ("F10  Later", "f10")):
                rows.append(Row(label, color=WHITE, action=_KEYS[key]))
        return rows

    def _field_rows(self) -> list[Row]:
        if self.selected is None:
            return []
        world, parent = self.world, self.world.parent(self.selected)
        rows = [Row(world.describe(self.selected), "F2  Edit", WHITE, action=Overlay._edit)]
        if parent:
            rows.append(
                Row("  parent", str(parent), action=partial(Overlay._select, entity=parent))
            )
        return rows + self._inspector.rows()


def _panel_of(feature: Feature, world: World) -> list[Row]:
    if feature.panel is None:
        return []
    try:
        figures = feature.panel(world)
    except Exception as error:
        error.add_note(f"Raised in the panel of the feature {feature.name!r}.")
        raise
    if not isinstance(figures, Mapping):
        raise BadTypeError(
            f"The panel of the feature {feature.name!r} returned {describe(figures)}. Return a "
            "dict of labels and values."
        )
    return _titled(feature.name, figures)


def _titled(title: str, figures: Mapping[str, object]) -> list[Row]:
    rows = [
        Row(f"  {label}", " ".join(value.split()) if isinstance(value, str) else shown(value))
        for label, value in figures.items()
    ]
    return [Row(title, color=GOLD), *rows] if rows else []


_KEYS: dict[str, Callable[[Overlay], None]] = {
    "f2": Overlay._edit,
    "f4": Overlay._toggle_colliders,
    "f5": Overlay._toggle_pause,
    "f7": partial(Overlay._move_selection, by=-1),
    "f8": partial(Overlay._move_selection, by=1),
    "f9": partial(Overlay._turn_page, by=-1),
    "f10": partial(Overlay._turn_page, by=1),
}


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.2f} ms"
