"""What a frame is made of: commands, light blocks and joint palettes. Needs no GL."""
