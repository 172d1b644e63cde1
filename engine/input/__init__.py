"""Keys, actions and the mouse, delivered once to steps and once to frames."""
