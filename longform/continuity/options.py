"""The options of `longform check`."""

from longform.options import CallOptions, JudgeCallOptions, option


class CheckOptions(CallOptions, JudgeCallOptions):
    judge_model: tuple[str, ...] = option((), "The judge. Default: the last check's, else the run's.")
    names_only: bool = option(False, "Look only for drifting names, with no model and no key.")
