"""The Wavefront OBJ and MTL reader. `reader.read_obj` is the way in."""
