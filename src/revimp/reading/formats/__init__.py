"""Formats that state their columns' types. Each module gives an Arrow table, and is imported only when needed."""
