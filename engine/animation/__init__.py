"""Clips baked into flat arrays, and the tracks that play them."""
