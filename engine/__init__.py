"""Storage, clock, input, poses, kernels, assets and back ends. Knows no component."""
