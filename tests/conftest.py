import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")
# With all these libraries loaded, collecting as often as Python does takes a good part of the time.
gc.set_threshold(30_000)


LONGEST = ("survival", "install", "generic_processor", "validity", "command_line", "manual", "experiments", "study")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no core waits for one of them at the end."""
    places = {f"test_{name}": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        absent = pytest.fail if os.environ.get("SELECTFW_REQUIRE_SHARED") else pytest.skip
        absent("needs the real data and reference values in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_cache_and_one_thread(tmp_path_factory):
    """Tests leave the user's cache alone, and share the cores out among themselves."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("SELECTFW_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def no_page(monkeypatch):
    """Drawing the report can take longer than a small study."""
    monkeypatch.setattr("selectfw.report.page.write_page", lambda *_: None)
