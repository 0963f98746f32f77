"""Names of input files. The command line and the workflow use this before NumPy is loaded."""

import re
from pathlib import Path


def split_sheet(name: str) -> tuple[Path, str | None]:
    """The file and the sheet that ``book.xlsx#Sheet`` names."""
    if named := re.fullmatch(r"(.+\.xls[xm])#(.+)", name, re.IGNORECASE):
        return Path(named[1]), named[2]
    return Path(name), None
