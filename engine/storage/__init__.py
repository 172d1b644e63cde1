"""Rows of numpy columns, and the component objects that are handles to them."""
