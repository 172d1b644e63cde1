"""The one signature of a kernel, which its annotations give.

int, float, bool                  64-bit numbers, and a truth value
Floats, Ints2, ...                contiguous, writable arrays: see engine/arrays.py
ReadOnly[Floats]                  one that need not be writable
Annotated[Array, DTYPE]           an array of records
tuple[int, Floats], a NamedTuple  a tuple of such parts
Annotated[Parts, Tree, Ints]      a plain tuple of Tree's fields, followed by an Ints
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, get_args, get_origin

import numpy as np

from stepframe.engine.arrays import READ_ONLY


class ArrayKind(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int
    writable: bool


class TupleKind(NamedTuple):
    parts: "tuple[Kind, ...]"
    named: Any = None
    """The NamedTuple class that the kernel sees. A caller may give any tuple."""


Kind: TypeAlias = ArrayKind | TupleKind | type[int] | type[float] | type[bool]


class Signature(NamedTuple):
    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    result: Kind | None

    def dtypes(self) -> list[np.dtype[Any]]:
        """Of every array among the arguments, in order."""
        return [array.dtype for array in _arrays_in(self.kinds)]

    def check(self, kernel: str, arguments: Sequence[Any]) -> None:
        """Raise a TypeError that says which argument is wrong, if one is."""
        if len(arguments) != len(self.kinds):
            raise TypeError(f"{kernel} takes {len(self.kinds)} arguments, not {len(arguments)}.")
        for name, kind, value in zip(self.names, self.kinds, arguments, strict=True):
            _check(f"{kernel}'s {name}", kind, value)


def of(function: Callable[..., Any]) -> Signature:
    annotations = dict(function.__annotations__)
    result = annotations.pop("return", None)
    if len(annotations) != function.__code__.co_argcount:
        raise TypeError(f"The kernel {function.__name__} needs an annotation on each parameter.")
    try:
        kinds = tuple(map(_kind_of, annotations.values()))
        return Signature(tuple(annotations), kinds, None if result is None else _kind_of(result))
    except TypeError as error:
        error.add_note(f"It is an annotation of the kernel {function.__name__}.")
        raise


def _kind_of(annotation: Any) -> Kind:
    if annotation in (int, float, bool):
        return annotation  # type: ignore[no-any-return]
    if hasattr(annotation, "_fields"):
        return TupleKind(tuple(map(_kind_of, annotation.__annotations__.values())), annotation)
    base, *notes = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    if get_origin(base) is not tuple:
        return _array_kind(base, notes)
    if not notes:
        return TupleKind(tuple(map(_kind_of, get_args(base))))
    kinds = map(_kind_of, notes)
    groups = (kind.parts if isinstance(kind, TupleKind) else [kind] for kind in kinds)
    return TupleKind(tuple(part for group in groups for part in group))


def _array_kind(base: Any, notes: list[Any]) -> ArrayKind:
    dtype = next((note for note in notes if isinstance(note, np.dtype)), None)
    if dtype is None:
        scalar = base
        while get_args(scalar):  # NDArray[T] is ndarray[Any, dtype[T]].
            scalar = get_args(scalar)[-1]
        if scalar is base or not (isinstance(scalar, type) and issubclass(scalar, np.generic)):
            raise TypeError(f"{base} does not say enough. See engine/jit/signatures.py.")
        dtype = np.dtype(scalar)
    dimensions = next((note for note in notes if isinstance(note, int)), 1)
    return ArrayKind(dtype, dimensions, writable=all(note is not READ_ONLY for note in notes))


def _arrays_in(kinds: Sequence[Kind]) -> Iterator[ArrayKind]:
    for kind in kinds:
        if isinstance(kind, ArrayKind):
            yield kind
        elif isinstance(kind, TupleKind):
            yield from _arrays_in(kind.parts)


def _check(name: str, kind: Kind, value: Any) -> None:
    if isinstance(kind, ArrayKind):
        _check_array(name, kind, value)
    elif isinstance(kind, TupleKind):
        if not isinstance(value, tuple) or len(value) != len(kind.parts):
            raise TypeError(f"{name} must be a tuple of {len(kind.parts)} parts.")
        for index, (part, given) in enumerate(zip(kind.parts, value, strict=True)):
            _check(f"{name}[{index}]", part, given)
    elif not _is_scalar(kind, value):
        raise TypeError(f"{name} must be a 64-bit {kind.__name__}, not {value!r}.")


def _check_array(name: str, kind: ArrayKind, value: Any) -> None:
    wanted = f"{name} must be a {kind.dimensions}-dimensional array of {kind.dtype}"
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{wanted}, not a {type(value).__name__}.")
    if value.dtype != kind.dtype or value.ndim != kind.dimensions:
        raise TypeError(f"{wanted}, not {value.dtype} of shape {value.shape}.")
    if not (value.flags.c_contiguous and value.flags.aligned):
        raise TypeError(f"{name} must be contiguous and aligned. Give it a copy.")
    if kind.writable and not value.flags.writeable:
        raise TypeError(f"{name} must be writable.")


def _is_scalar(kind: type, value: Any) -> bool:
    try:
        if kind is int:
            return -(2**63) <= operator.index(value) < 2**63
        kind(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return kind is bool or not isinstance(value, (str, bytes))
