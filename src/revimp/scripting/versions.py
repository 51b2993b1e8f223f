"""Prints the versions of a script's interpreter and packages.

It runs in the study's folder, with the arguments `FILE... -- INTERPRETER...`.
"""

import os
import sys
from pathlib import Path

from revimp.errors import InputError
from revimp.own_code import base_folder
from revimp.scripting.code import read_code
from revimp.scripting.script import DRIVERS, default_interpreter, located_interpreter


def print_versions(files: list[str], interpreter: list[str]) -> None:
    study = Path.cwd()
    base = base_folder(study, files[0])
    language = read_code(base, files).language
    command = located_interpreter(interpreter, study) or default_interpreter(language)
    driver = DRIVERS / ("versions.R" if language == "R" else "revimp_driver/versions.py")
    os.chdir((base / files[0]).parent)  # where R may find the authors' .Rprofile
    os.execvp(command[0], [*command, str(driver), *(str(base / file) for file in files)])


if __name__ == "__main__":
    split = sys.argv.index("--")
    try:
        print_versions(sys.argv[1:split], sys.argv[split + 1 :])
    except (InputError, OSError):  # the script's own run names the cause
        print("unknown")
