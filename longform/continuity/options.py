"""The options of `longform check`."""

from longform.options import CallOptions, JudgeCallOptions, option


class CheckOptions(CallOptions, JudgeCallOptions):
    names_only: bool = option(False, "Look only for drifting names, with no model and no key.")
