"""From a user's files to a folder of results, for the command line and the workflow alike."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
