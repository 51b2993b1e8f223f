"""Plots as SVG text, for any page to show."""
