"""Running a game under moderngl-window."""
