"""Games that use public names only. Run one with `stepframe demo NAME`."""
