"""The built-in components. Data only."""
