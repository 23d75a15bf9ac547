from pathlib import Path

from longform.cli.flags import Format, FormatFlag, PlotsDir, RunsDir
from longform.options import RunOptions

MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def demo(
    runs_dir: RunsDir = Path("runs"), plots_dir: PlotsDir = Path("plots"), form: FormatFlag = Format.text
) -> None:
    """A small real run on an in-process model, with no key."""
    from longform.cli.paying import carry_out_and_report
    from longform.stories.commands import run_task

    options = RunOptions(
        test_model=MODEL,
        judge_model=(MODEL,),
        run_id="demo",
        runs_dir=runs_dir,
        limit=2,
        chapter_words=60,
        max_tokens=90,
        judge_max_tokens=150,
        seed=1,
        # Without these two, so small a model copies its earlier chapters.
        repetition_penalty=1.1,
        no_repeat_ngram_size=8,
    )
    carry_out_and_report(run_task(options), form, plots_dir)
