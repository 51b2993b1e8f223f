"""A file per kind of analysis. Each is found by being here.

A docstring names the quantities of an analysis called `a`, and goes into config/README.md. Every run loads all these
files to read `study.yaml`, so they import the numeric libraries only where they compute.
"""
