"""Fonts, text layout, glyph images and the quads that draw them. Nothing here needs GL."""
