"""Moved to `revimp.progress`."""

from revimp.progress import progress_bar  # noqa: F401
