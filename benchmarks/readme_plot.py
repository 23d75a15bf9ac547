"""Redraw the README's picture from imported EQ-Bench runs: `python benchmarks/readme_plot.py RUNS_DIR`."""

import sys
from dataclasses import replace
from pathlib import Path

from longform.store.locate import all_runs
from longform.stories.judged import load_several
from longform.stories.plot import curve_of_run, plot_curves

CREDIT = (
    "Stories and verdicts: EQ-Bench Longform, by Samuel J. Paech "
    "(github.com/EQ-bench/longform-writing-bench, MIT licence). Analysis: longform."
)

if __name__ == "__main__":
    if len(sys.argv) != 2 or not (folders := all_runs(Path(sys.argv[1]))):
        sys.exit(__doc__)
    curves = [
        replace(curve_of_run(judged), name=judged.run.writer.name.rpartition("/")[2])
        for judged in load_several(folders)
    ]
    plot_curves(curves, Path(__file__).parents[1] / "plots" / "readme-degradation.png", CREDIT)
