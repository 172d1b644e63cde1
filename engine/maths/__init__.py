"""Vectors, quaternions, matrices and colours, in glTF's conventions."""
