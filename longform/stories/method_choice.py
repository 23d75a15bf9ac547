"""Which method a command judges by, and with what instructions."""

from typing import Any

from longform.errors import InputError
from longform.judging.instructions import BENCHMARKS, load_wording, names_instructions
from longform.judging.rubric import load_rubric
from longform.store.records import Judging
from longform.stories.plan import Plan


def choose_method(
    plan: Plan, latest: Judging | None, usual_rubric: dict[str, Any] | None
) -> tuple[str, dict[str, Any]]:
    options, kind = plan.options, plan.run.kind
    named = options.method or ("reference" if options.reference else BENCHMARKS.get(kind))
    if options.rubric and names_instructions(options.rubric):
        instructions = load_wording(options.rubric)
        method, rubric = str(instructions.method), instructions.model_dump()
    elif options.rubric:
        method, rubric = "rubric", load_rubric(options.rubric).model_dump()
    elif usual_rubric and named in (None, "rubric"):
        method, rubric = "rubric", usual_rubric
    elif latest and named in (None, latest.method):
        method, rubric = latest.method, latest.rubric
    elif named and named != "rubric":
        method, rubric = (
            named,
            load_wording(kind if named == BENCHMARKS.get(kind) else named).model_dump(),
        )
    else:
        method, rubric = "rubric", load_rubric("longform").model_dump()
    _check(plan, method, rubric)
    return method, rubric


def _check(plan: Plan, method: str, rubric: dict[str, Any]) -> None:
    """Refuse a flag that would otherwise be ignored."""
    options, kind = plan.options, plan.run.kind
    if options.method not in (None, method):
        raise InputError(
            f"--rubric {options.rubric} is for --method {method}, not {options.method}. Drop one of them."
        )
    if plan.is_benchmark and (method != BENCHMARKS[kind] or rubric["story_weight"] or options.reference):
        raise InputError(
            f"A {kind} run is judged by that benchmark's own method. To change its wording, give --rubric "
            f"an edited copy of rubrics/methods/{kind}.toml."
        )
    if options.reference and method != "reference":
        raise InputError(f"--reference is for --method reference, not {method}. Leave out one of them.")
    if options.guides and method not in ("criteria", "checklist"):
        raise InputError("--guides needs --method criteria or --method checklist.")
    if options.judge_context_tokens and method != "rubric":
        raise InputError(
            f"The {method} method shows the judge each text whole. Leave out --judge-context-tokens, "
            "or judge by a rubric."
        )
