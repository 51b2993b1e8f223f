"""Generalised linear models, as R's `glm`, `summary` and `confint` print them."""
