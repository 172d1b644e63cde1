"""The glTF 2.0 reader. `reader.read_gltf` is the way in."""
