import pytest

from tests.branch.writers import Cast


@pytest.fixture
def write(lf, api, no_plots):
    """Makes runs by the scripted writers. Later flags win."""
    api.reply = Cast()

    def write(*models, flags=""):
        usual = "--judge-model judge --pipeline direct --limit 8 --chapters 6 --chapter-words 250"
        for model in models:
            lf("run", "--test-model", model, *usual.split(), *flags.split())

    return write


@pytest.fixture
def branch(lf):
    """`longform branch` with these words, as JSON."""
    return lambda words, status=0: lf("branch", *words.split(), "--format", "json", status=status).json
