from stepframe.engine.snapshot.encoding import digest


def looks_of(world):
    """As a checksum, but it also covers all the content of assets."""
    return digest(world._saving().summary(with_looks=True))
