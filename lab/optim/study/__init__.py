"""LCC against its rivals."""
