"""Recordings: the time and input that a world was given, from which its run can be made again."""
