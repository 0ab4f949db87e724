import os
import socket
import subprocess
import sys

import hypothesis
import keras
import pytest

import nli_zoo
from nli_zoo.backend import ON_TENSORFLOW
from tests.helpers import ROOT, small_model

# JAX compiles each op anew for each shape.
_EXAMPLES = 20 if ON_TENSORFLOW else 2
hypothesis.settings.register_profile(
    "quick", derandomize=True, max_examples=_EXAMPLES, deadline=None, database=None
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_cache_and_no_network(tmp_path_factory):
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost"), f"A test tried to reach {host}."
        return resolve(host, *args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NLI_ZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("NLI_ZOO_WORKERS", raising=False)
        patch.setattr(socket, "getaddrinfo", loopback_only)
        yield


@pytest.fixture(autouse=True)
def _seeded():
    keras.utils.set_random_seed(0)


@pytest.fixture(scope="session")
def sample():
    return nli_zoo.data.load_sample()


@pytest.fixture(scope="session")
def model(sample):
    """Shared between tests, so never changed by one."""
    return small_model(vocabulary=[*sample.train.texts, "école москва don't 🙂 unk"])


@pytest.fixture(scope="session")
def python():
    """Runs a new Python process to its end, and returns what it printed."""

    def run(*arguments, cwd=ROOT, **environment):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps a file's tests in one process, for their fixtures, unless grouped."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
