"""Preparing a table and splitting it into training and test rows."""
