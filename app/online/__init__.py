"""Hosting and joining a match from the game's own code. `--host` and `--join` call these."""

from stepframe.engine.net.session import Session
from stepframe.online.starting import host, join

__all__ = ["Session", "host", "join"]
