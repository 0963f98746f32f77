import pytest

from tests.workflow.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def reference(tmp_path_factory):
    """The toy study, run undisturbed on one core."""
    project = Project(tmp_path_factory.mktemp("reference"))
    project.run()
    return project
