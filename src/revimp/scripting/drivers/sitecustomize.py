"""Runs as each Python process starts, so that the workers of a script have their seeds replaced too."""

import importlib.machinery
import importlib.util
import os
import sys

# This file hides the environment's own, which may set its paths.
_others = [path for path in sys.path if path != os.path.dirname(__file__)]  # noqa: PTH120 (must start quickly)
_own = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _own and _own.loader:
    _own.loader.exec_module(importlib.util.module_from_spec(_own))

if "REVIMP_OFFSET" in os.environ:
    from revimp_driver.hooks import install_in_worker

    install_in_worker(os.environ["REVIMP_OFFSET"])
