"""Running a game under moderngl-window."""

import warnings

# It imports PyGLM by an old name. The warning would fail a game's tests that forbid warnings.
with warnings.catch_warnings():
    warnings.simplefilter("ignore", PendingDeprecationWarning)
    import moderngl_window  # noqa: F401
