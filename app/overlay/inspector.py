"""The selected entity's components as rows, and the editing of their numbers."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import Collider
from stepframe.engine.collision.limits import LARGEST, SMALLEST
from stepframe.engine.errors import BadValueError, Error
from stepframe.engine.replay.edits import Edit, Scalar, named_components, numbers_in, public_fields
from stepframe.engine.replay.history import History
from stepframe.engine.world.world import World
from stepframe.overlay.fields import shown
from stepframe.overlay.view import GOLD, RED, Cell, Row, words

ONLINE = "Not while online: every player's world must stay the same."

_CELLS_IN_A_ROW = 4
_LONGEST_TEXT = 24
_ENTER = "enter", "numpad_enter"


class Place(NamedTuple):
    """Of one number of an entity."""

    component: str
    field: str
    part: int


class Inspector:
    def __init__(self, world: World, history: History) -> None:
        self.cursor: Place | None = None
        self._world = world
        self._history = history
        self._entity: int | None = None
        self._typed = ""
        self._refusal = ""
        self._wants_attention = False

    def show(self, entity: int | None) -> None:
        """Call it each frame, since the entity or the cursor's component may have gone."""
        if entity != self._entity:
            self._entity = entity
            self.leave()
        if self.cursor is not None and self.cursor not in self._numbers():
            self.leave()

    def rows(self) -> list[Row]:
        rows = []
        for name, fields in self._fields().items():
            rows.append(Row(name, color=GOLD))
            for field, value in fields.items():
                rows += self._rows_of(name, field, value)
        return rows

    def take_attention(self) -> bool:
        """Whether the cursor's row should be scrolled to. It says so once."""
        wanted, self._wants_attention = self._wants_attention, False
        return wanted

    def leave(self) -> None:
        self._go_to(None)

    def toggle(self) -> None:
        self._go_to(None if self.cursor else next(iter(self._numbers()), None))

    def click(self, place: Place) -> None:
        self._go_to(place)
        if isinstance(value := self._numbers().get(place), bool):
            self._set(not value)

    def type(self, text: str) -> None:
        if text.strip() and not isinstance(self._value(), bool):
            self._typed = (self._typed + text.strip())[:_LONGEST_TEXT]
            self._refusal = ""

    def press(self, key: str, nudge_size: float) -> None:
        value = self._value()
        if key == "escape":
            self._go_to(self.cursor if self._typed else None)
        elif key == "backspace":
            self._typed = self._typed[:-1]
        elif key in ("space", *_ENTER) and isinstance(value, bool):
            self._set(not value)
        elif key in _ENTER:
            self._enter()
        elif key in ("page_up", "page_down"):
            self.nudge(nudge_size if key == "page_up" else -nudge_size)
        elif key in ("up", "down", "left", "right", "tab") and self._enter():
            self._move(key)

    def nudge(self, by: float) -> None:
        """`by` is in tenths, or for a whole number in ones."""
        value = self._value()
        if value is None or isinstance(value, bool) or not by:
            return
        self._typed = ""
        if isinstance(value, int):
            self._set(value + (round(by) or (1 if by > 0 else -1)))
        else:
            self._set(round(value + by / 10, 6))

    def _fields(self) -> dict[str, dict[str, Any]]:
        if self._entity is None or not self._world.exists(self._entity):
            return {}
        components = named_components(self._world, self._entity)
        return {name: public_fields(component) for name, component in components.items()}

    def _numbers(self) -> dict[Place, Scalar]:
        """In the order of their rows."""
        return {
            Place(name, field, part): number
            for name, fields in self._fields().items()
            for field, value in fields.items()
            for part, number in enumerate(numbers_in(value))
        }

    def _value(self) -> Scalar | None:
        return None if self.cursor is None else self._numbers().get(self.cursor)

    def _rows_of(self, name: str, field: str, value: Any) -> list[Row]:
        cells = []
        for part, number in enumerate(numbers_in(value)):
            place = Place(name, field, part)
            is_current = place == self.cursor
            text = f"{self._typed}|" if is_current and self._typed else shown(number)
            cells.append(Cell(text, place, is_current))
        width = _CELLS_IN_A_ROW if len(cells) <= _CELLS_IN_A_ROW else 3
        rows = [Row(f"  {field}", shown(value), cells=tuple(cells[:width]))]
        if len(cells) > width:
            rows.append(Row("", cells=tuple(cells[width:])))
        if any(cell.is_current for cell in cells):
            rows += words(self._refusal, RED)
        return rows

    def _go_to(self, place: Place | None) -> None:
        self.cursor = place
        self._typed = self._refusal = ""
        self._wants_attention = True

    def _move(self, key: str) -> None:
        """Up and down go from field to field, and the others from number to number."""
        places = list(self._numbers())
        if self.cursor not in places:
            return
        if key in ("up", "down"):
            fields = list(dict.fromkeys(place[:2] for place in places))
            index = fields.index(self.cursor[:2]) + (1 if key == "down" else -1)
            of_field = [place for place in places if place[:2] == fields[index % len(fields)]]
            self._go_to(of_field[min(self.cursor.part, len(of_field) - 1)])
        else:
            index = places.index(self.cursor) + (-1 if key == "left" else 1)
            self._go_to(places[index % len(places)])

    def _enter(self) -> bool:
        """Apply what has been typed, if anything. Returns False if that is refused."""
        text, self._typed = self._typed, ""
        if not text:
            return True
        number = _parsed(text, is_float=isinstance(self._value(), float))
        if number is None:
            return self._refuse(f"{text!r} is not a number. Type one such as 12, -0.5 or 1e3.")
        return self._set(number)

    def _set(self, value: Scalar) -> bool:
        if self._world.online is not None:
            return self._refuse(ONLINE)
        if self._entity is None or self.cursor is None:
            return False
        try:
            edit = Edit(self._entity, *self.cursor, value)
            self._history.edit(self._world, edit, partial(_check_pose, self._world, edit))
        except Error as error:
            return self._refuse(str(error))
        except Exception as error:  # A game's own check may raise anything, or just assert.
            kind = type(error).__name__
            return self._refuse(f"{self.cursor.component} refused it with {kind}: {error}")
        self._refusal = ""
        return True

    def _refuse(self, why: str) -> bool:
        self._refusal = why
        self._wants_attention = True
        return False


def _check_pose(world: World, edit: Edit, new: Any) -> None:
    """A Transform takes any numbers, but the next step would end the game over some."""
    if edit.component != "Transform" or not _carries_physics(world, edit.entity):
        return
    sizes = np.abs(new)
    smallest = {"position": np.inf, "rotation": sizes.max(), "scale": sizes.min()}
    if sizes.max() > LARGEST or smallest.get(edit.field, np.inf) < SMALLEST:
        raise BadValueError(
            f"Physics could not place {world.describe(edit.entity)}. It needs numbers within "
            f"{LARGEST:g}, a rotation that is not all zeros, and scales of {SMALLEST:g} or more."
        )


def _carries_physics(world: World, entity: int) -> bool:
    family = [entity]
    for member in family:
        if any(world.has(member, kind) for kind in (Collider, RigidBody, Character)):
            return True
        family += world.children(member)
    return False


def _parsed(text: str, is_float: bool) -> int | float | None:
    """A comma counts as a decimal point, since that is what many keypads type."""
    for read in (float,) if is_float else (lambda digits: int(digits, 0), int, float):
        try:
            return read(text.replace(",", "."))
        except ValueError:
            continue
    return None
