"""Fonts that the machine may have, for tests that need a second one."""

from pathlib import Path

from support.needs import lacking


def dejavu_path(name="DejaVuSans.ttf"):
    found = next(Path("/usr/share/fonts").rglob(name), None)
    return found or lacking(f"{name}, from fonts-dejavu-core")
