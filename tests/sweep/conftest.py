import pytest


@pytest.fixture
def no_sweep_plot(monkeypatch):
    monkeypatch.setattr("longform.report.sweep_plot.plot_sweep", lambda results, title, path: None)
