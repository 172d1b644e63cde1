"""Local poses, their history, and their composition into world matrices."""
