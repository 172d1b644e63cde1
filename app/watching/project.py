"""`Project`: the files of a running game."""

from pathlib import Path

from stepframe.engine.assets.reading import Stamp
from stepframe.watching.assets import Assets
from stepframe.watching.program import Program


class Project:
    """Make it as soon as `game.run()` has been called.

    It takes the modules' files to hold what is running, and a first launch can take long. It must
    also see what `setup` loads.
    """

    def __init__(self) -> None:
        self.program, self.assets = Program(), Assets()

    def files(self) -> dict[Path, Stamp]:
        """Each with its stamp as it was read."""
        return self.program.files() | self.assets.files()
