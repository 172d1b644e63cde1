"""What is done to a viewport's pixels once they are drawn. Each leaves its own target in use."""

import moderngl

from stepframe.engine.gl.materials import GpuMaterial
from stepframe.engine.gl.programs import BLUR_TILE, Program, Programs, Unit
from stepframe.engine.gl.state import ADD, SCREEN, Switches
from stepframe.engine.gl.target import COLOR, GLOW, MOTION, Target, plane_of
from stepframe.engine.render.frame import History, Rect

_BLOOM_LEVELS = 6
_BLOOM_ROWS = 6
"""The height of the smallest level, so that a glow is the same share of a picture of any size."""


class Post:
    def __init__(self, programs: Programs, switches: Switches, target: Target, rect: Rect) -> None:
        self._cover, self._switches, self._target, self._rect = (
            programs.cover,
            switches,
            target,
            rect,
        )
        switches.for_screen()

    def blend_with_earlier(self, camera: int, history: History) -> None:
        """Temporal anti-aliasing. Each camera has two sets of planes, which take turns."""
        target = self._target
        earlier, latest = (
            target.scratch((camera, turn % 2), self._rect[2:], 2, components=4, dtype="nu2")
            for turn in (history.age, history.age + 1)
        )
        target.copy_depth().use(Unit.depths)
        target.texture(MOTION).use(Unit.motion)
        target.texture(COLOR).use(Unit.picture)
        plane_of(earlier).filter = moderngl.LINEAR, moderngl.LINEAR  # Not the default of its type.
        plane_of(earlier).use(Unit.earlier_colors)
        plane_of(earlier, 1).use(Unit.earlier_notes)
        latest.use()
        self._cover("temporal", is_cut=not history.age, is_over_another=history.is_over_another)
        plane_of(latest).use(Unit.picture)
        target.use(self._rect, color_only=True)
        self._cover("paste", origin=self._rect[:2])

    def blur(self, shutter: float) -> None:
        target = self._target
        x, y, width, height = self._rect
        target.copy(COLOR).use(Unit.picture)
        target.texture(MOTION).use(Unit.motion)
        size = -(-target.size[0] // BLUR_TILE), -(-target.size[1] // BLUR_TILE)
        tiles = target.scratch("tiles", size, components=2, dtype="f4")
        tiles.use()
        self._cover("blur_tiles")
        plane_of(tiles).use(Unit.tiles)
        target.use(self._rect, color_only=True)
        self._cover("blur", shutter=shutter, area=(x, y, x + width - 1, y + height - 1))

    def bloom(self, strength: float) -> None:
        """Halve the glow again and again, then add the smallest levels up on the way back."""
        target = self._target
        areas = [self._rect]
        planes = [target.texture(GLOW)]
        levels: list[moderngl.Framebuffer] = []
        while areas[-1][3] >= 2 * _BLOOM_ROWS or not levels:
            size = (areas[-1][2] + 1) // 2, (areas[-1][3] + 1) // 2
            levels.append(target.scratch("bloom", size, components=4, dtype="f2"))
            planes[-1].use(Unit.picture)
            levels[-1].use()
            self._spread(areas[-1], (0, 0, *size), 1.5, 1.0)
            planes.append(plane_of(levels[-1]))
            areas.append((0, 0, *size))
        finest = max(len(levels) - _BLOOM_LEVELS, 0) + 1
        self._switches.for_screen(ADD)
        for index in range(len(levels), finest, -1):
            planes[index].use(Unit.picture)
            levels[index - 2].use()
            self._spread(areas[index], areas[index - 1], 1.0, 1.0)
        self._switches.for_screen(SCREEN)
        planes[finest].use(Unit.picture)
        target.use(self._rect, color_only=True)
        self._spread(areas[finest], self._rect, 1.0, strength / (len(levels) - finest + 1), True)
        self._switches.for_screen()

    def _spread(
        self, source: Rect, to: Rect, pace: float, weight: float, last: bool = False
    ) -> None:
        self._cover("bloom", source=source, target=to, pace=pace, weight=weight, last=last)

    def effect(self, program: Program, uniforms: GpuMaterial) -> None:
        self._target.copy(COLOR).use(Unit.picture)
        if "depths" in program.uniforms:
            self._target.copy_depth().use(Unit.depths)
        self._target.use(self._rect, color_only=True)
        uniforms.use(program)
        self._cover(program)

    def _sum(self) -> moderngl.Framebuffer:
        # In 16 bits, 256 additions towards 0.7 gave 0.671.
        return self._target.scratch("sum", self._target.size, components=4, dtype="f4")

    def accumulate(self, weight: float, afresh: bool) -> None:
        self._target.texture(COLOR).use(Unit.picture)
        total = self._sum()
        total.scissor = self._rect
        total.use()
        self._switches.for_screen(None if afresh else ADD)
        self._cover("copy", weight=weight, flip=False)

    def show_sum(self) -> None:
        plane_of(self._sum()).use(Unit.picture)
        self._target.use(self._rect, color_only=True)
        self._cover("copy", weight=1.0, flip=False)

    def publish(self, outlet: moderngl.Framebuffer) -> None:
        """Copy the picture into a texture, whose first row is its top."""
        self._target.texture(COLOR).use(Unit.picture)
        outlet.use()
        self._cover("copy", weight=1.0, flip=True)
        plane_of(outlet).build_mipmaps()
