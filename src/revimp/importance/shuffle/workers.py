"""Moved to `revimp.importance.threads`."""

from revimp.importance.threads import checkpoint, in_threads, no_library_threads, spans, thread_count  # noqa: F401
