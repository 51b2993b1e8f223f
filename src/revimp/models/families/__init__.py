"""A file per family of models. Each is found by being here, and imports its library only to fit."""
