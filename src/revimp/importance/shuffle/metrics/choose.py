"""Moved to `scorers`."""

from revimp.importance.shuffle.metrics.scorers import scorers_of  # noqa: F401
