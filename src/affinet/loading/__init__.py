"""Opening a saved fit of any model, from any release."""

import importlib
from pathlib import Path
from typing import Any

from affinet.errors import InputError
from affinet.io import storage
from affinet.loading import format_1

# Imported on demand, so that opening a fit of one model does not load the other.
_READERS = {
    "manet": "affinet.manet.saving",
    "sbm": "affinet.blockmodel.result",
    "bipartite": "affinet.blockmodel.bipartite",
    "multilevel": "affinet.blockmodel.multilevel",
}


def load(path: str | Path) -> Any:
    """Read a fit that ``fit.save`` or the command line wrote, in this or an earlier release."""
    with storage.opened(path) as (archive, manifest):
        if manifest["format_version"] > storage.FORMAT_VERSION:
            raise InputError(
                f"{path} was saved by affinet {manifest['affinet_version']}, in a format newer "
                "than this release reads. Upgrade affinet."
            )
        if manifest["format_version"] == 1:
            model, record = format_1.migrate(archive, manifest["fit"])
        else:
            model, record = manifest["model"], storage.Reader(archive).decode(manifest["fit"])
        if model not in _READERS:
            raise InputError(f"{path} holds the unknown model {model!r}. Try upgrading affinet.")
        return importlib.import_module(_READERS[model]).read(model, record)
