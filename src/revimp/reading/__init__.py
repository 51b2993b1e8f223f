"""From a file or a URL to a typed table."""
