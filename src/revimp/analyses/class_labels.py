"""How a class is written in a quantity's name."""


def class_label(value: object) -> str:
    """As in the table, where 1.0 was written 1."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
