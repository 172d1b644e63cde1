"""Kernels that adjust a pose after its clips: offsets, feet, heads and limbs."""
