"""Running an author's own script, unchanged: as written, and with every seed replaced."""
