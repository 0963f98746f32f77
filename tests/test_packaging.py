import tomllib
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]


def test_the_conda_environment_has_the_packages_requirements():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    python, *listed = yaml.safe_load((ROOT / "envs/affinet.yaml").read_text())["dependencies"]
    *listed, _pip, from_pypi = listed
    listed += from_pypi["pip"]
    assert python.startswith("python ")
    # Snakemake starts the jobs, and is no part of them.
    assert {entry.replace(" ", "").replace("-base>", ">") for entry in listed} == {
        entry for entry in required if not entry.startswith("snakemake")
    }
