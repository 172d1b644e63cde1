"""Keys, actions, the mouse, gamepads and text, delivered once to steps and once to frames."""
