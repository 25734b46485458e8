import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real images and outside references, which is not part of the repository."""
    folder = os.environ.get("FRUSTULE_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set FRUSTULE_TEST_DATA to its folder")
    return Path(folder)
