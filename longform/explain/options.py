"""The options of `longform explain`."""

from longform.options import CallOptions, JudgeCallOptions, option


class ExplainOptions(CallOptions, JudgeCallOptions):
    judging: str | None = option(
        None, "The judging, or the end of its name. Default: the pinned, else the latest complete."
    )
    ask: bool = option(False, "Pay a model to group the judge's analyses into recurring complaints.")
    judge_model: tuple[str, ...] = option(
        (), "The model to ask. Default: the last one asked, else the judge."
    )
    budget: float | None = option(None, "Cap the spend of --ask in US dollars, across resumes.", ge=0)
