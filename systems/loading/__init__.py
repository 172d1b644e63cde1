"""Getting ready ahead of need: files are read in the background, and shaders are warmed.

It has no system. A load ends at a tick that is fixed as it begins, so a step needs only the clock.
"""
