"""The world: entities, queries, events and the order in which systems run."""
