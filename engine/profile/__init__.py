"""What a game keeps for its player between runs: a file of settings, and save slots.

profile.py        one world's link to all this. Without a folder, nothing touches a disk
settings_file.py  settings.toml
slots.py          the public calls for slots
shelves.py        where slots are: in a folder, or in memory
answers.py        what the shelf told the game, for a recording
"""
