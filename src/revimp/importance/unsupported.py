"""How a fast path declines a model."""


class Unsupported(Exception):
    """This path cannot be sure of the model's own numbers, so the next one is tried. The message gives the reason."""
