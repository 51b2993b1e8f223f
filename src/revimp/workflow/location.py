"""Where the workflow's files are, and a project's."""

from pathlib import Path

from revimp.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]


def workflow_folder() -> Path:
    """The folder with the Snakefile: the checkout, where the package runs from one, or else the copy in the wheel."""
    checkout = PACKAGE.parents[1]
    return checkout if PACKAGE.parent.name == "src" and (checkout / "Snakefile").is_file() else PACKAGE / "bundled"


def require_project(root: Path) -> None:
    if not (root / "config" / "studies").is_dir():
        raise InputError(f"{root} is not a revimp project: it has no config/studies. Make one with `revimp init`.")


def run_folder(root: Path) -> Path:
    """It holds what serves one run alone, and is removed when that ends."""
    return root / ".snakemake" / "revimp" / "run"
