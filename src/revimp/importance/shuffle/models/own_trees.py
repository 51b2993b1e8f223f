"""revimp's own forests, which describe themselves."""

from typing import Any

from revimp.importance.shuffle.models.forest import TreeModel
from revimp.importance.shuffle.models.trees import Trees


def convert(model: Any, data: Any, threads: int) -> Trees:
    return Trees(read(model), data, threads)


def read(model: Any) -> TreeModel:
    return model.tree_model()
