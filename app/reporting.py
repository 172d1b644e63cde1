"""How the command line shows errors and warnings."""

import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stepframe.engine.errors import Error, StepframeWarning


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Print an error of ours as one line, and exit. A game's own errors keep their tracebacks."""
    usual = warnings.formatwarning

    def brief(message: Any, category: type[Warning], *more: Any, **named: Any) -> str:
        if issubclass(category, StepframeWarning):
            return f"stepframe: warning: {message}\n"
        return usual(message, category, *more, **named)

    warnings.formatwarning = brief
    try:
        yield
    except Error as error:
        parts = [str(error), *getattr(error, "__notes__", ()), _place_in_game(error)]
        print("stepframe: error:", *" ".join(parts).split(), file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        warnings.formatwarning = usual


def _place_in_game(error: Error) -> str:
    """The game's line that led to the error, which is all that a traceback would have added."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__package__") or frame.f_globals.get("__name__", "")
        home = package.partition(".")[0]
        if home not in ("stepframe", "moderngl_window", *sys.stdlib_module_names):
            return f"({Path(frame.f_code.co_filename).name}, line {line})"
    return ""
