"""Meshes, materials, textures, clips and models, and the readers of their files."""
