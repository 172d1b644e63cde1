"""Public names on their way into app/__init__.py."""
