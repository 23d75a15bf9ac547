"""The options of `longform.score` and `longform.reward`."""

from collections.abc import Mapping

from pydantic import field_validator

from longform.errors import InputError
from longform.languages import checked_code
from longform.options import CallKeywords, CallOptions, JudgeCallOptions, option, options_with_environment


class ScoreKeywords(CallKeywords, total=False):
    chapter_words: int | None
    language: str | None
    run_id: str | None


class ScoreOptions(CallOptions, JudgeCallOptions):
    rubric: str | None = option(None, "A bundled rubric's name or a TOML file. Default: longform.")
    chapter_words: int | None = option(None, "The words that were asked for.", ge=1)
    run_id: str | None = option(None, "The name of the budget that the calls count against.")
    language: str | None = option(None, "The language that was asked for, which the judge is told.")

    _read_language = field_validator("language", mode="before")(checked_code)


def score_options(given: Mapping[str, object]) -> ScoreOptions:
    options = options_with_environment(ScoreOptions, given)
    if options.batch:
        raise InputError("Texts in memory are judged at once, never through a batch API. Leave out batch.")
    return options
