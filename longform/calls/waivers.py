"""Faults that the user has said are none. The reply has been paid for, so its record is amended."""

from longform.options import CallOptions
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key
from longform.story import Failure


def allowing(attempt: Attempt, options: CallOptions) -> Attempt:
    """The attempt with its fault waived, if the options allow that; else the attempt itself."""
    reply, failure = attempt.reply, attempt.failure
    if attempt.waived or (failure and not (failure.kind == "truncated" and options.allow_truncation)):
        return attempt
    if reply and reply.stop == "unknown":
        if (reply.native_stop or "").lower() not in map(str.lower, options.allow_finish_reason):
            return attempt
        failure = failure or Failure("unknown ending", f"The reply ended with {reply.native_stop!r:.80}.")
    return attempt.model_copy(update={"failure": None, "waived": failure}) if failure else attempt


def waive_stored(folder: RunFolder, key: Key, options: CallOptions) -> bool:
    """Accept the first stored reply whose fault the options now allow. Returns whether there was one."""
    for attempt in folder.attempts(key):
        if (allowed := allowing(attempt, options)) is not attempt:
            folder.amend_attempt(attempt, allowed)
            return True
    return False
