"""``python start.py MODULE ARGUMENT ...`` calls ``main`` in one of the modules beside it."""

import importlib
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    # As a package of their own, these modules hide none of the method's.
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != here]
    package = sys.modules["affinet_guest"] = types.ModuleType("affinet_guest")
    package.__path__ = [str(here)]
    importlib.import_module(f"affinet_guest.{sys.argv[1]}").main(*sys.argv[2:])
