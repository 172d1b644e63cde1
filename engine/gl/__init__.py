"""The OpenGL 3.3 back end. Executes a command list and knows nothing of the world."""
