"""Prints the versions of Python and of the packages that the scripts import, and one checksum for all packages."""

import hashlib
import platform
import re
import sys
from importlib import metadata
from pathlib import Path

if __name__ == "__main__":
    installed: "dict[str, str]" = {}
    for distribution in metadata.distributions():
        header = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
        name, version = (re.search(rf"(?m)^{field}: *(\S+)", header) for field in ("Name", "Version"))
        if name and version:
            installed.setdefault(name[1].lower(), version[1])
    files = [path for path in map(Path, sys.argv[1:]) if path.is_file()]
    code = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in files)
    imported = set(re.findall(r"\b(?:import|from) +(\w+)", code.replace("sklearn", "scikit_learn").lower()))
    named = sorted(name for name in installed if name.replace("-cpu", "").replace("-", "_") in imported)
    versions = [f"Python {platform.python_version()}", *(f"{name} {installed[name]}" for name in named)]
    checksum = hashlib.sha256(repr(sorted(installed.items())).encode()).hexdigest()[:8]
    print(f"{', '.join(versions)}; all packages: {checksum}")
