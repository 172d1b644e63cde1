"""Code that reads components and hands their columns to the engine."""
