"""Options that the environment can set. Flags read them through typer; sweeps and Python read them here."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from longform.errors import InputError
from longform.templates import suggest

Options = TypeVar("Options", bound=BaseModel)


def options_with_environment(model: type[Options], given: Mapping[str, Any]) -> Options:
    """What is given wins over the environment."""
    variables = {
        name: variable
        for name, field in model.model_fields.items()
        if name not in given
        and isinstance(field.json_schema_extra, dict)
        and isinstance(variable := field.json_schema_extra.get("env"), str)
        and os.environ.get(variable)
    }
    try:
        return model(**{name: os.environ[variable] for name, variable in variables.items()}, **given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else "options"
        if problem["type"] == "extra_forbidden":
            raise InputError(f"There is no option {name!r}. {suggest(name, model.model_fields)}") from None
        reason = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{variables.get(name, name)}: {reason}.") from None
