"""Exact SHAP values of tree models and linear models."""

from revimp.importance.shap.api import shap_importance, shap_values

__all__ = ["shap_importance", "shap_values"]
