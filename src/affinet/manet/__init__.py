"""The multiple allocation model for actor-event networks, with and without covariates."""

import lazy_loader

# Loaded on first use, so that simulating or scoring does not import numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
