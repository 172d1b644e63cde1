"""Playing together: the line between peers, and the protocol on it. It knows no component."""
