"""Kernels that bake a navigation mesh, search it, and steer agents over it."""
