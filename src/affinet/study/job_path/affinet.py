"""With this folder on its path, any Python imports the affinet that the folder lies in.

Putting the package's parent there would also bring in the rest of a site-packages, and with it
libraries that were built for another Python than a conda job's.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

spec = PathFinder.find_spec("affinet", [str(Path(__file__).parents[3])])
if spec is None or spec.loader is None:
    raise ImportError(f"{__file__} is not inside the affinet package.")
sys.modules["affinet"] = package = module_from_spec(spec)
spec.loader.exec_module(package)
