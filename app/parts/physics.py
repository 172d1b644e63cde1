"""The public names of physics and camera rigs, and the built-in systems behind them."""

from stepframe.engine.world.schedule import SystemLike

__all__: list[str] = []

SYSTEMS: dict[str, list[SystemLike]] = {}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
