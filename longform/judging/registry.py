"""The judging methods, by the name that a judging stores."""

from collections.abc import Callable

from longform.errors import InputError
from longform.judging.method import Method
from longform.judging.methods.checklist import ChecklistMethod
from longform.judging.methods.criteria import CriteriaMethod
from longform.judging.methods.reference import ReferenceMethod
from longform.judging.methods.rubric import RubricMethod
from longform.store.records import Judging, Run

METHODS: dict[str, Callable[[Judging, Run], Method]] = {
    "rubric": RubricMethod,
    "criteria": CriteriaMethod,
    "checklist": ChecklistMethod,
    "reference": ReferenceMethod,
}


def method_for(judging: Judging, run: Run) -> Method:
    if judging.method not in METHODS:
        raise InputError(
            f"Judging {judging.name} uses the unknown method {judging.method}. Upgrade longform."
        )
    return METHODS[judging.method](judging, run)
