"""A forest's importance on the rows that each tree was not fitted on."""

from revimp.importance.out_of_bag.api import oob_importance

__all__ = ["oob_importance"]
