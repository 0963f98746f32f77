"""Names of input files. The command line and the workflow use this before NumPy is loaded."""

import re
from pathlib import Path


def split_sheet(name: str) -> tuple[Path, str | None]:
    """The file and its part that ``book.xlsx#Sheet`` or ``archive.zip#member`` names."""
    if named := re.fullmatch(r"(.+\.(?:xls[xmb]?|ods|zip))#(.+)", name, re.IGNORECASE):
        return Path(named[1]), named[2]
    return Path(name), None
