"""What an agent can be doing."""

STATUSES = "idle", "walking", "arrived", "unreachable"
IDLE, WALKING, ARRIVED, UNREACHABLE = range(len(STATUSES))
