"""The pipeline in Python that a command's options choose, with its sizes and its roles' models."""

import logging
from dataclasses import dataclass

from longform.calls.config import ModelConfig
from longform.languages import language, stored_code
from longform.options import USUAL_CHAPTERS, USUAL_WORDS, RunOptions
from longform.store.records import FunctionRecord
from longform.writing.functions.code import innermost
from longform.writing.functions.load import PipelineFunction, Write, load_function
from longform.writing.functions.roles import borrowed_prices, role_configs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChosenFunction:
    function: PipelineFunction
    record: FunctionRecord
    other_models: list[ModelConfig]
    """Those that its roles ask, other than the writer."""


def choose_function(
    options: RunOptions, writer: ModelConfig, write: Write | None = None
) -> ChosenFunction | None:
    """`None` if the pipeline is turns in TOML."""
    function = load_function(write or options.pipeline)
    roles = role_configs(options, writer, function)
    if function is None:
        return None
    for warning in borrowed_prices(options, roles, writer):
        log.warning("%s", warning)
    usual_words = language(options.language).equivalent(function.default("CHAPTER_WORDS") or USUAL_WORDS)
    record = FunctionRecord(
        name=function.name,
        function=getattr(innermost(function.write), "__name__", "function"),
        chapters=options.chapters or function.default("CHAPTERS") or USUAL_CHAPTERS,
        chapter_words=options.chapter_words or usual_words,
        language=stored_code(options.language),
        context_tokens=options.context_tokens or function.default("CONTEXT_TOKENS"),
        roles={role: config.model for role, config in roles.items()},
        code=function.code.digests,
    )
    return ChosenFunction(function, record, [one for one in dict.fromkeys(roles.values()) if one != writer])
