from pathlib import Path

import pytest
import torch
from servers import serving

import sightword
from sightword.checkpoint import SHIPPED
from sightword.vocabulary.vocabulary import Vocabulary

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True, scope="session")
def no_home_of_yours(tmp_path_factory):
    """For fixtures that outlive a test, and so are made before `home`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIGHTWORD_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("SIGHTWORD_STORE", raising=False)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home") / "sightword"
    monkeypatch.setenv("SIGHTWORD_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of `sightword serve`, as a user starts it."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running.url


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def data():
    """Real photos that are not ours to distribute."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no data folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary.load(SHIPPED / "vocabulary")


@pytest.fixture(scope="session")
def model():
    return sightword.load()
