"""All of a world's simulation state: kept in memory, summed up, and written to files."""
