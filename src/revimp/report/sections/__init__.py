"""The reports' sections. Each is a function that yields blocks, and `report/pages.py` puts them in order."""
