from longform.options import CallOptions, JudgeCallOptions


class CheckOptions(CallOptions, JudgeCallOptions):
    """The options of `longform check`."""
