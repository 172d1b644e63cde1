"""`Animator`, which plays clips, and the events that it emits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, SupportsIndex, final

import numpy as np

from stepframe.components.joint_fields import JointField, JointLike
from stepframe.components.model_instance import ModelInstance
from stepframe.engine import checks
from stepframe.engine.animation.library import Library
from stepframe.engine.animation.outline import NO_MODEL
from stepframe.engine.animation.rebinding import rebinding_of
from stepframe.engine.animation.repertoire import Repertoire
from stepframe.engine.animation.tracks import are_valid, cross_fade, fade_out_at_end, main_track
from stepframe.engine.arrays import Doubles
from stepframe.engine.assets.clip import Clip, Clips
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.kernels import playback as t
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.storage.component import Bool, ColumnComponent, Float
from stepframe.engine.storage.fields import ArrayField
from stepframe.engine.storage.pooled import EntitiesField, RaggedField, SharedField

ClipLike = Clip | str | SupportsIndex
NodeLike = str | SupportsIndex


@dataclass(frozen=True)
class ClipEvent:
    """An animator has passed one of a clip's events."""

    entity: int
    clip: str
    name: str


@dataclass(frozen=True)
class ClipEnded:
    """A clip that does not loop has reached its end."""

    entity: int
    clip: str


class Animator(ColumnComponent):
    """Plays clips in fixed steps, after the `fixed` systems and before the `late` ones.

    It writes only what a playing clip moves, and puts that back at rest when no clip does.
    """

    speed: Float = 1.0
    """Multiplies the speed of everything that plays. 0 holds the pose."""
    blend_value: Float = 0.0
    """Chooses among the clips given to `blend`."""
    apply_root_motion: Bool = True
    """Whether root motion moves the entity, or is only reported."""
    root_delta: Vec3 = Vec3(0, 0, 0)
    """The root motion of the latest step, in the space of the entity's parent."""
    _repertoire: Any = SharedField(Repertoire, Repertoire(Library(NO_MODEL, ())))
    _tracks: Any = RaggedField(np.float64, ())
    _targets: Any = EntitiesField()
    _rests: Any = RaggedField(np.float32, ())

    def __init__(self, clips: Iterable[Clip] = ()) -> None:
        if not checks.is_iterable(clips):
            raise BadTypeError(f"Animator takes a list of clips, not {describe(clips)}.")
        library = Library(NO_MODEL, clips)
        library.baked  # noqa: B018 (a clip that does not fit is refused now, not in a step)
        super().__init__(_repertoire=Repertoire(library))

    @classmethod
    def _playing_from(cls, repertoire: Repertoire) -> Self:
        made = cls.__new__(cls)
        ColumnComponent.__init__(made, _repertoire=repertoire)
        return made

    def __copy__(self) -> Self:
        """The copy plays the same clips, on the nodes of whichever entity it is given to."""
        other = super().__copy__()
        other._targets, other._rests = np.zeros(0, np.int64), np.zeros(0)
        return other

    @property
    def clips(self) -> Clips:
        """What it can play by name or index. Playing any other `Clip` adds that."""
        clips: Clips = self._repertoire.library.clips
        return clips

    def play(
        self,
        clip: ClipLike,
        *,
        fade: float = 0,
        loop: bool = True,
        speed: float = 1,
        time: float = 0,
        layer: int = 0,
        mask: NodeLike | Iterable[NodeLike] | None = None,
        weight: float = 1,
        root_motion: bool | NodeLike = False,
        fade_out: float | None = None,
    ) -> None:
        """Start a clip at `time`, fading over `fade` seconds from what its layer played.

        With a negative `speed` it runs backwards, and a `time` of 0 means its end. A higher
        `layer` covers lower ones, by `weight`, on the nodes in `mask` and their descendants.
        `root_motion` takes the level travel out of a node, or with True out of the top one that
        travels, and gives it to the entity. A clip that does not loop holds its last pose, or with
        `fade_out` fades from that pose in so many seconds.
        """
        repertoire, group = self._group({0: clip}, speed, layer, mask, weight, root_motion)
        duration = repertoire.library.clip(int(group[0, t.CLIP])).duration
        start = checks.number(time, "time")
        if checks.flag(loop, "loop"):
            start = start % duration if duration else 0
        elif start == 0 and speed < 0:
            start = duration
        if fade_out is not None:
            if loop:
                raise BadValueError("A clip that loops has no end for fade_out. Pass loop=False.")
            fade_out_at_end(group[0], checks.number(fade_out, "fade_out", 0))
        group[0, t.LOOP] = loop
        group[0, t.TIME] = min(max(start, 0), duration)
        self._fade_to(repertoire, layer, fade, group)

    def blend(
        self,
        clips: Mapping[Any, ClipLike],
        *,
        fade: float = 0,
        speed: float = 1,
        layer: int = 0,
        mask: NodeLike | Iterable[NodeLike] | None = None,
        weight: float = 1,
        root_motion: bool | NodeLike = False,
    ) -> None:
        """Loop clips in phase, mixed by `blend_value`: `{0: "Idle", 1.5: "Walk", 5: "Run"}`.

        The other arguments are those of `play`.
        """
        if not isinstance(clips, Mapping) or not clips:
            example = "{0: 'Idle', 5: 'Run'}"
            raise BadTypeError(f"blend takes a dict such as {example}, not {describe(clips)}.")
        repertoire, group = self._group(clips, speed, layer, mask, weight, root_motion)
        self._fade_to(repertoire, layer, fade, group)

    def stop(self, *, fade: float = 0, layer: int | None = None) -> None:
        """Fade out a layer, or all of them."""
        if layer is not None:
            checks.integer(layer, "layer", 0)
        self._fade_to(self._repertoire, layer, fade, np.zeros((0, t.WIDTH)))

    def playing(self, layer: int = 0) -> str | None:
        """The name of the layer's clip, or a blend's main one. None once ended or stopped."""
        track = main_track(self._track_rows(), checks.integer(layer, "layer", 0))
        if track is None or track[t.STATE] == t.ENDED:
            return None
        library: Library = self._repertoire.library
        return library.clip(int(track[t.CLIP])).name

    def playhead(self, layer: int = 0) -> float:
        """Seconds into the layer's clip, or 0 if it has none."""
        track = main_track(self._track_rows(), checks.integer(layer, "layer", 0))
        return 0.0 if track is None else float(track[t.TIME])

    def _check_beside(self, others: dict[type, Any]) -> None:
        """A model with no clips left no trace in a saved library, so its instance must name it."""
        library, instance = self._repertoire.library, others.get(ModelInstance)
        if instance is None:
            return
        if library.saved is None and library.outline is instance._saved_outline:  # From format 1.
            if (refreshed := library.refreshed(instance.model)) is not None:
                self._repertoire = Repertoire(refreshed, self._repertoire.masks)
            else:
                placeholder = library.as_if_saved(instance.model)
                self._repertoire = Repertoire(placeholder, self._repertoire.masks)
                self._targets, self._rests = np.zeros(0, np.int64), np.zeros(0)
                self._rebind(None if placeholder.saved["own_clips"] else instance.model)
        elif library.saved is not None:
            is_its_model = not instance._had_clips and instance._saved_outline == library.outline
            self._rebind(instance.model if is_its_model else None)

    def _rebind(self, model: Model | None) -> None:
        """Go on with the same clips on the same nodes, whatever their indices are now."""
        rebinding = rebinding_of(self._repertoire.library, model)
        tracks = rebinding.tracks(self._track_rows())
        self._targets, self._rests = rebinding.bindings(self._targets, self._rests)
        self._tracks = tracks.ravel()
        self._repertoire = rebinding.repertoire(self._repertoire.masks)

    def _check_loaded(self) -> None:
        if self._repertoire.library.saved is not None:
            self._rebind(None)
        baked = self._repertoire.library.baked
        if len(self._tracks) % t.WIDTH or not baked.fits(len(self._targets), len(self._rests)):
            raise BadValueError("An Animator does not fit its clips. Has its model's file changed?")
        if not are_valid(self._track_rows(), baked.keys, len(self._repertoire.masks)):
            raise BadValueError("An Animator plays what it lacks. Has its model's file changed?")

    def _track_rows(self) -> Doubles:
        rows: Doubles = self._tracks.reshape(-1, t.WIDTH)
        return rows

    def _group(
        self,
        clips: Mapping[Any, Any],
        speed: float,
        layer: int,
        mask: Any,
        weight: float,
        root: Any,
    ) -> tuple[Repertoire, Doubles]:
        """Looping tracks for some clips, and the repertoire that has those and the mask."""
        library, masks = self._repertoire.library, self._repertoire.masks
        values = sorted(clips, key=lambda value: checks.number(value, "Each key of a blend"))
        for clip in clips.values():
            library = library.with_clip(clip) if isinstance(clip, Clip) else library
        indices = [library.index(clips[value]) for value in values]
        group = np.zeros((len(values), t.WIDTH))
        if mask is not None:
            nodes = mask if checks.is_iterable(mask) and not isinstance(mask, str) else [mask]
            roots = frozenset(library.find_target(node, "A node of the mask") for node in nodes)
            masks = masks if roots in masks else (*masks, roots)
            group[:, t.MASK] = 1 + masks.index(roots)
        group[:, t.CLIP] = indices
        group[:, t.AT] = values
        group[:, t.LOOP] = True
        group[:, t.SIZE] = len(values)
        group[0, t.SHARE] = 1
        group[:, t.SPEED] = checks.number(speed, "speed")
        group[:, t.LAYER] = checks.integer(layer, "layer", 0, 2**31)
        group[:, t.GOAL] = checks.number(weight, "weight", 0, 1)
        group[:, t.ROOT] = library.root_channels(indices, root)
        return self._repertoire.extended(library, masks), group

    def _fade_to(
        self, repertoire: Repertoire, layer: int | None, fade: float, group: Doubles
    ) -> None:
        tracks = cross_fade(self._track_rows(), layer, checks.number(fade, "fade", 0), group)
        if repertoire != self._repertoire:
            self._repertoire = repertoire
        self._tracks = tracks.ravel()


@final
class RootMotion(ColumnComponent):
    """Gives the level travel and the yaw of one joint to the entity, in every clip that it plays.

    It goes beside an `Animator`, and takes the place of `play`'s `root_motion`. If the entity is a
    `Character` or is below one, that walks and turns instead.
    """

    joint: Any = JointField()
    turns: Bool = True
    """With False, the joint keeps its yaw, and only its travel is taken."""
    yaw_delta: Float = 0.0
    """Radians to the left in the latest step. The travel is in `Animator.root_delta`."""
    _found: Any = ArrayField(np.int64, 1)

    def __init__(self, joint: JointLike, *, turns: bool = True) -> None:
        super().__init__(joint=joint, turns=turns)

    def __copy__(self) -> Self:
        """The copy looks for its joint below whichever entity it is given to."""
        return type(self)(self.joint, turns=self.turns)

    def _check_needs(self, others: dict[type, Any]) -> None:
        if Animator not in others:
            raise BadValueError("A RootMotion goes on the entity that has the Animator.")
