"""`--role NAME=MODEL`: the model that answers for each role of a pipeline."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from longform.calls.config import ModelConfig
from longform.errors import InputError, flag
from longform.messages import ModelId
from longform.options import RunOptions
from longform.providers import prices, routing
from longform.providers.families import kinship_warnings
from longform.store.records import FunctionRecord, Run
from longform.templates import suggest
from longform.writing.functions.load import PipelineFunction

WRITER = "writer"
"""The role that is asked when none is named. It is always the test model."""


def role_configs(
    options: RunOptions, writer: ModelConfig, function: PipelineFunction | None
) -> dict[str, ModelConfig]:
    """The roles that the options give a model. Those with the same model share one config."""
    models, given_prices = (
        _pairs(options.role, "role", "MODEL"),
        _pairs(options.role_price, "role_price", "IN,OUT"),
    )
    for role in given_prices.keys() - models.keys():
        raise InputError(f"{flag('role_price')} names {role!r}, and no {flag('role')} gives it a model.")
    for role in models:
        _check_name(role, function, options.pipeline)
    identified = {role: _identify(spec, writer) for role, spec in models.items()}
    configs = {writer.model.identity: writer}
    # A price that is given for one role holds for every role with that model.
    for role in sorted(identified, key=lambda role: role not in given_prices):
        model, price = identified[role], given_prices.get(role)
        config = configs.setdefault(model.identity, _config(role, model, price, writer))
        if price and config.given_price != price:
            other = flag("test_price") if config is writer else "one price"
            raise InputError(f"{model.name} has several roles, and so needs {other} for them all.")
        if config is not writer and options.budget is not None and config.price is None:
            raise InputError(
                f"{flag('budget')} needs the price of {model.name}, which is unknown. Give it with "
                f"{flag('role_price', f'{role}=IN,OUT')} in dollars per million tokens (0,0 if it is free)."
            )
    return {role: configs[model.identity] for role, model in sorted(identified.items())}


def borrowed_prices(options: RunOptions, roles: dict[str, ModelConfig], writer: ModelConfig) -> list[str]:
    """A warning for each role whose calls are costed at the test model's price."""
    priced = {roles[role] for role in _pairs(options.role_price, "role_price", "IN,OUT")}
    return [
        f"{config.model.name} has no known price, so it is costed at {flag('test_price')}. "
        f"If it differs, add {flag('role_price', f'{role}=IN,OUT')}."
        for role, config in roles.items()
        if config is not writer and config.given_price and config not in priced
    ]


def _pairs(given: Sequence[str], option: str, value_name: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in given:
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise InputError(f"{flag(option)} takes NAME={value_name}, not {pair!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag(option)} names {name!r} twice. Keep one.")
    return found


def _check_name(role: str, function: PipelineFunction | None, pipeline: str) -> None:
    if function is None:
        raise InputError(f"{flag('role')} is for a pipeline in Python, and {pipeline} has only a writer.")
    if role == WRITER:
        raise InputError(f"The writer is the test model. Name it with {flag('test_model')}.")
    if (known := function.usage.roles) is not None and role not in known:
        advice = suggest(role, sorted(known - {WRITER}))
        if role == "judge":
            advice = f"The run's judge is named with {flag('judge_model')}."
        raise InputError(f"{function.name} has no role named {role!r}. {advice}")


def _identify(spec: str, writer: ModelConfig) -> ModelId:
    """A name with no provider's prefix is a model at the writer's endpoint."""
    model = routing.identify(spec, url="the writer's")
    if model.provider == "endpoint" and writer.model.provider != "endpoint":
        return routing.identify(f"{writer.model.provider}:{spec}", None)
    return model


def _config(role: str, model: ModelId, price: str | None, writer: ModelConfig) -> ModelConfig:
    if price:
        try:
            prices.parse_price(price)
        except InputError as error:
            raise InputError(f"{flag('role_price')} {role}: {error}") from None
    if model.provider != writer.model.provider:
        return ModelConfig("writer", model, None, price, writer.batched)
    config = replace(writer, model=model, given_price=price)
    return config if config.price else replace(config, given_price=writer.given_price)


def writing_models(run: Run) -> dict[ModelId, str]:
    """Each model that writes a run's stories, with its first role."""
    roles = FunctionRecord.model_validate(run.pipeline).roles if run.has_function else {}
    found = {run.writer: WRITER}
    for role, model in roles.items():
        found.setdefault(model, role_label(role))
    return found


def kinship_notes(run: Run, judges: Collection[ModelId]) -> list[str]:
    """A warning for each judge that is of one family with the writer, or with a role's model."""
    models = writing_models(run).items()
    return [note for model, role in models for note in kinship_warnings(model, judges, role)]


def role_label(role: str) -> str:
    """What a role's calls are stored and billed under. A role called judge is not the run's judge."""
    return "pipeline's judge" if role == "judge" else role


def role_named(label: str) -> str:
    return "judge" if label == role_label("judge") else label
