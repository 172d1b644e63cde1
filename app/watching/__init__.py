"""`--watch`: edits to a game's code and files reach it while it runs. Only that flag imports this.

    watch         what happens each frame: look for saves, run the game, stop it at a mistake
    project       its files: `program` lists the modules, and `assets` the rest
    polling       notices that a file has been saved
    reloading     applies all that has been saved, or none of it
      journal     undoes a reload that fails
      rerunning   decides which of the modules' statements must run again
      sources     what each statement binds, reads and calls
      patching    changes functions and classes in place
      setups      carries an edit of `setup` to the entities that it made
    checkpoints   the way back to the last good step
    messages      a mistake in words, and over the picture

Two libraries come close. jurigged patches functions, but after `SPEED = 7` it leaves `FAST = 2 *
SPEED`, default arguments and `from config import SPEED` as they were. watchfiles watches folders
from a thread, whereas the files here are known by name and few enough to poll.
"""

from stepframe.watching.project import Project
from stepframe.watching.watch import Watch

__all__ = ["Project", "Watch"]
