"""The options of `longform compare --pairwise`."""

from longform.options import DEFAULT_JUDGE, CallOptions, JudgeCallOptions, option


class PairwiseOptions(CallOptions, JudgeCallOptions):
    """Head to head"""

    judge_model: tuple[str, ...] = option(
        (),
        f"The judge. Default: the one that compared these runs, else the first run's, else {DEFAULT_JUDGE}.",
    )
    judge_context_tokens: int | None = option(
        None, "The judge's window. A pair that is too long for it is left unjudged, never cut.", ge=1024
    )
    budget: float | None = option(None, "Cap this comparison's spend in US dollars, across resumes.", ge=0)
    length_margin: int | None = option(
        None,
        "Count a slight win as a tie if the winner is longer by over so many characters. It is free.",
        ge=-1,
    )
    skip_chapter_judging: bool = option(False, "Compare whole stories only.")
    skip_final_judging: bool = option(False, "Compare chapters only.")
