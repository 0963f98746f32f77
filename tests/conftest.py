import compileall
import gc
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")
# Importing and compiling make many objects and little garbage.
gc.set_threshold(100_000)


def pytest_sessionstart():
    # Under PYTHONDONTWRITEBYTECODE, each of several hundred jobs would parse the source anew.
    compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=2)


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """Workers take seconds to start, which only the whole suite repays."""
    cores = yield
    chosen = config.args_source != config.ArgsSource.TESTPATHS or config.option.keyword
    return 0 if chosen or config.getoption("lf", False) else cores


def pytest_collection_modifyitems(items):
    """Keep workers from compiling the same kernels at once, or finishing a long file alone.

    The shipped studies take longest and compile most kernels. Meanwhile, run what needs none.
    """
    first = ["test_shipped_studies", "test_failures", "test_growing", "test_reproducibility"]
    first += ["test_compilation", "test_installed", "inputs", "workflow", "manet"]
    places = {name: place for place, name in enumerate(first)}
    items.sort(
        key=lambda item: places.get(item.path.stem, places.get(item.path.parent.name, len(first)))
    )


@pytest.fixture(scope="session")
def shared():
    """Third-party data and reference fits, which are kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the third-party data are not beside this checkout")
    return folder
