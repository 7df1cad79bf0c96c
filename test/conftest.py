import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Without this, a numpy float in a message field is sent as garbage.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def shared():
    """A folder of public maps and reference values, which is no part of the project."""
    folder = Path(os.environ.get("MAP_CLUSTERING_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "maps").is_dir():
        pytest.skip("no folder of reference data; set MAP_CLUSTERING_DATA")
    return folder


def pytest_collection_modifyitems(items):
    for item in items:
        if "ros" in item.fixturenames or item.path.stem in ("test_compiled", "test_dependencies"):
            item.add_marker("process")
