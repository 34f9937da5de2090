import pytest

import selectfw
from lots import rows
from studies import study


@pytest.fixture(autouse=True)
def only_models(no_page):
    """These tests read no report."""


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "results"
    study(rows(0, 600), out=folder, selection={"max_features": 2}, importance={"subsets": 0}, panels={"sizes": [1]})
    return folder


@pytest.fixture
def model(home):
    return selectfw.load_model(home, "lda")
