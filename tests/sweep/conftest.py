import pytest


@pytest.fixture
def no_sweep_plot(monkeypatch):
    monkeypatch.setattr("longform.sweep.plot.plot_sweep", lambda results, title, path: None)
