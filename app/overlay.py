"""The developer overlay."""
