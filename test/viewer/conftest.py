import pytest

from test.headset import chromium


@pytest.fixture(scope="module")
def browser():
    """One for a file's tests, so that its shaders are compiled once."""
    with chromium():
        yield
