"""What a world has asked to have warmed. The renderer works through it, a little each frame."""

from collections import deque
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.texture import Image
from stepframe.engine.render.frame import Frame
from stepframe.engine.text.canvas import Canvas
from stepframe.engine.world.world import World

Task = Frame | Material | Image
"""A rehearsal to draw, a material whose maps to upload, or an image to upload as colour."""


class Stage(NamedTuple):
    """The frame in which a request's turn comes."""

    world: World
    frame: Frame
    canvas: Canvas
    """It holds the HUD's glyphs."""


Request = Callable[[Stage], list["Task | Request"]]
"""Gives the tasks, or smaller requests, that take its place. None of them may hold the world."""


class Warming:
    """One world's, from `world.cached`."""

    def __init__(self, _: World) -> None:
        self.requests: deque[Task | Request] = deque()
        self.surroundings: dict[type, Any] = {}
        """Components that the world may lack so far, but which decide how things will be drawn."""
        self.is_drawn = False
        """Whether any renderer has drawn the world. Without one, nothing is ever warmed."""
        self.finished = 0
        """How many of `requests` have been done. Their parts, mostly trifles, do not count."""
        self._parts: deque[Task | Request] = deque()
        """What is left of the first request, once that has begun."""
        self._pieces: Iterator[None] | None = None
        self._warmer: object = None

    def work(self, stage: Stage, warmer: Any, seconds: float) -> None:
        """`warmer` is the GL back end's. It does at least one piece."""
        if warmer is not self._warmer:  # What another renderer began is in another context.
            self._warmer = warmer
            self._pieces = None
        warmer.begin()
        stop = perf_counter() + seconds
        while self.requests:
            try:
                self._do_a_piece(stage, warmer)
            except Exception:  # Such as a shader that does not compile. It is raised once.
                self._replace_first([])
                raise
            if perf_counter() >= stop:
                break

    def _do_a_piece(self, stage: Stage, warmer: Any) -> None:
        if not self._parts:
            self._parts.append(self.requests[0])
        first = self._parts[0]
        if callable(first):
            self._replace_first(first(stage))
            return
        if self._pieces is None:
            self._pieces = warmer.work(first)
        if next(self._pieces, _ENDED) is _ENDED:
            self._replace_first([])

    def _replace_first(self, parts: list[Task | Request]) -> None:
        self._parts.popleft()
        self._parts.extendleft(reversed(parts))
        self._pieces = None
        if not self._parts:
            self.requests.popleft()
            self.finished += 1


_ENDED = object()
