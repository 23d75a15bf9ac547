from pathlib import Path

from longform.sweep import plot
from tests.support.sweeps import models, sweep_file


def test_the_plot_shows_each_runs_score_and_change_with_their_intervals(lf, api, monkeypatch):
    figures, save = [], plot.save
    monkeypatch.setattr(plot, "save", lambda figure, path: (figures.append(figure), save(figure, path)))
    api.fault = lambda request: "refusal" if request.model == "mute" else None
    file = sweep_file("max_retries = 0\n" + models("b", "mute", "a"), "steps.toml")
    results = lf("sweep", file, "--format", "json", status=3).json

    scores, changes = figures[0].axes
    assert [label.get_text() for label in scores.get_yticklabels()] == ["b  (2/2)", "mute  (0/2)", "a  (2/2)"]
    for row in (0, 2):
        result, fall = results[row], results[row]["degradation"]
        for axes, ci, value in (
            (scores, result["ci"], result["score"]),
            (changes, [-end for end in reversed(fall["first_to_last_ci"])], -fall["first_to_last"]),
        ):
            assert [list(line.get_xdata()) for line in axes.lines if set(line.get_ydata()) == {row}] == [
                ci,
                [value],
            ]
    assert Path("plots/steps.png").read_bytes().startswith(b"\x89PNG")
