"""The options of `longform audit`."""

from pathlib import Path
from typing import Literal

from longform.options import DEFAULT_JUDGE, CallOptions, JudgeCallOptions, option


class AuditOptions(CallOptions, JudgeCallOptions):
    judge_model: tuple[str, ...] = option(
        (), f"The judge to audit. Default: the first run's own, or else {DEFAULT_JUDGE}."
    )
    budget: float | None = option(None, "Cap the audit's spend in US dollars, across resumes.", ge=0)
    rubric: str | None = option(None, "A bundled rubric's name or a TOML file. Default: the first run's.")
    sample: int = option(24, "Chapters to alter. Each takes up to 19 calls.", ge=1)
    across_chapters: Literal["yes", "no"] | None = option(
        None, "Add damage across chapters. Default: yes, unless the run's audits of this judge had none."
    )
    ratings: Path | None = option(
        None, "A CSV of your own ratings: story, rating, and maybe run and chapter."
    )
    against: str | None = option(None, "A stored judging to measure agreement with.")
