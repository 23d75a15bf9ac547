from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Published runs, novels and benchmark files that are not ours to commit."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED
