"""Remembering what fields made of constants, so that the same arguments are not checked again."""

from typing import Any

from stepframe.engine.storage.fields import Field

_ATOMS = frozenset({bool, float, int, str, type(None)})
_MOST = 512

_known: dict[tuple[Field, Any], tuple[Any, Any]] = {}
"""By field and value: the value as it was given, and as the field keeps it."""
_latest: dict[Field, tuple[Any, Any]] = {}
"""By field, the last of those to be used. A constant in a game's code is one object for good."""
_NOTHING = object(), None


def own_remembered(fields: tuple[Field, ...], given: dict[str, Any]) -> list[Any]:
    """For each field, the same as `field.own` of its value in `given`, or else its default."""
    values = []
    for field in fields:
        if field.name not in given:
            values.append(field.default)
            continue
        value = given[field.name]
        constant, owned = _latest.get(field, _NOTHING)
        if constant is not value:
            owned = _own(field, value)
        values.append(owned.copy() if field.shape else owned)
    return values


def _own(field: Field, value: Any) -> Any:
    constant = tuple(value) if type(value) is list else value
    if not _is_constant(constant):
        return field.own(value)
    entry = _known.get((field, constant))
    # Equal is not enough: 1, 1.0 and True are equal, and so are 0.0 and -0.0.
    if entry is None or (entry[0] is not constant and repr(entry[0]) != repr(constant)):
        if len(_known) >= _MOST:
            _known.clear()
        entry = _known[field, constant] = constant, field.own(value)
    _latest[field] = entry
    return entry[1]


def _is_constant(value: Any) -> bool:
    return all(map(_is_constant, value)) if type(value) is tuple else type(value) in _ATOMS
