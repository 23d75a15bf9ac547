"""What a trial shows, check by check, and what to change."""

from collections.abc import Iterator

from longform.calls.forecast import Estimate
from longform.calls.job import StopKind
from longform.calls.served import conflicts, served_in
from longform.calls.task import budget_shortfall
from longform.display.wording import counted, dollars
from longform.doctor.result import Finding, Status
from longform.doctor.trial import Trial
from longform.errors import flag
from longform.messages import Reply
from longform.providers.families import kinship_warnings, too_small_to_judge
from longform.providers.tokens import estimate_tokens
from longform.stories.notes import NO_SIGNAL, TOO_LONG

Row = tuple[str, Status, str]
Stop = tuple[StopKind, str] | None


def findings(trial: Trial, stopped: Stop) -> Iterator[Finding]:
    """`stopped` is why the trial could not be made or finished, if so."""
    for check, status, detail in _rows(trial, stopped):
        config = trial.config
        yield Finding(role=config.role, model=config.model.name, check=check, status=status, detail=detail)


def run_finding(forecast: Estimate, budget: float | None, spent: float) -> Finding:
    status: Status = "unknown"
    calls = f"{counted(forecast.calls, 'call')} to make"
    detail = f"{calls}, at an unknown price."
    if (cost := forecast.cost_usd) is not None:
        status = "ok"
        detail = f"{calls}, for about {dollars(cost)} (modelled, with no reasoning)."
        if shortfall := budget_shortfall(budget, spent, cost):
            status, detail = "warning", f"{detail} {shortfall}"
    return Finding(role="run", model=None, check="cost", status=status, detail=detail)


def _rows(trial: Trial, stopped: Stop) -> Iterator[Row]:
    reply, failure = trial.reply, trial.failure_of.get("first")
    if reply is None:
        if stopped and (stopped[0] == "budget" or _price(trial)[1] == "failed"):
            yield "key and model", "unknown", f"Not tried, because of {flag('budget')}."
            yield ("budget", "failed", stopped[1]) if stopped[0] == "budget" else _price(trial)
            return
        yield (
            "key and model",
            "failed",
            stopped[1] if stopped else failure.message if failure else "No reply.",
        )
        yield _price(trial)
        return
    served = reply.served_model
    renamed = f" It is served as {served}." if served and served != trial.config.model.name else ""
    if changed := _changed(trial):
        yield (
            "key and model",
            "warning",
            f"It answered, but may not be the run's own: the server has served {changed[0]}.",
        )
    else:
        yield "key and model", "ok", f"It answered.{renamed}"
    yield from (_window(trial), _sampler(reply), _reasoning(trial, reply), _price(trial))
    if trial.method:
        yield from _verdict(trial)
    elif failure and failure.kind != "no answer":
        yield "reply", "failed", failure.message
    if "batch" in trial.failure_of:
        refused = trial.failure_of["batch"]
        yield ("batch", "failed", refused.message) if refused else ("batch", "ok", "It has a batch API.")
    if stopped:
        yield "the rest", "failed", stopped[1]


def _changed(trial: Trial) -> list[str]:
    """How the model differs from the one that gave the run's stored replies."""
    own = trial.config.role, trial.config.model, trial.question.key.sample
    stored = (
        one for one in trial.run_plan.folder.all_attempts() if (one.role, one.model, one.key.sample) == own
    )
    return conflicts(served_in([*stored, *trial.tries]))


def _window(trial: Trial) -> Row:
    window, needed, option = trial.window, trial.needed, trial.config.own_flag("context_tokens")
    need = f"The longest call needs about {round(needed, -2):,} tokens"
    tried = trial.failure_of.get("window")
    if window and window >= needed:
        return "window", "ok", f"{need}, and it holds {window:,}."
    if window:
        enlarge = {"ollama": "Raise OLLAMA_CONTEXT_LENGTH", "llama.cpp": "Raise the server's --ctx-size"}
        cure = enlarge.get((trial.reply and trial.reply.server) or "", "Enlarge the window")
        return "window", "failed", f"{need}, and it holds {window:,}. {cure}, or add {option} {window}."
    if tried and tried.kind in TOO_LONG:
        return "window", "failed", f"{need}. {tried.message}"
    if "window" in trial.failure_of and (not tried or tried.kind in ("no answer", "empty")):
        return "window", "ok", f"{need}, and it took a prompt of that size."
    return "window", "unknown", f"{need}, and its window is not known. If that is less, add {option} N."


def _sampler(reply: Reply) -> Row:
    if dropped := [name for name in reply.dropped if name not in ("reasoning_effort", "schema")]:
        return "sampler", "warning", f"It does not take {', '.join(dropped)}. The run goes on without."
    return "sampler", "ok", "No setting was refused."


def _reasoning(trial: Trial, reply: Reply) -> Row:
    effort, limit = (trial.config.own_flag(name) for name in ("reasoning_effort", "max_tokens"))
    failure, asked = trial.failure_of.get("first"), trial.question.request.max_tokens
    if failure and failure.kind == "no answer":
        if not trial.method and reply.stop == "length" and asked < trial.run_plan.limits.max_tokens:
            cost = "The run allows more, and will cost far more than its forecast."
            return (
                "reasoning",
                "warning",
                f"It reasoned past this trial's {asked:,} tokens. {cost} See {effort}.",
            )
        return "reasoning", "failed", failure.message
    if "reasoning_effort" in reply.dropped:
        return "reasoning", "warning", f"It does not take {effort}. The run goes on without."
    if tokens := (reply.usage.reasoning if reply.usage else 0) or estimate_tokens(reply.reasoning):
        kept = f"It is kept apart from the answer, is paid for, and counts against {limit}."
        return "reasoning", "ok", f"It reasoned for about {tokens:,} tokens. {kept}"
    return "reasoning", "ok", "It showed none."


def _price(trial: Trial) -> Row:
    config, option = trial.config, flag(f"{trial.config.prefix}_price", "IN,OUT")
    if (price := config.price) is None:
        status: Status = "warning" if trial.options.budget is None else "failed"
        return (
            "price",
            status,
            f"Unknown, and a {flag('budget')} would need it. Give {option} (0,0 if it is free).",
        )
    source = "as given" if config.given_price else "at list price"
    detail = f"${price.input:g} in and ${price.output:g} out for a million tokens, {source}."
    reply = trial.reply
    if reply and reply.usage and reply.billed_usd and reply.billed_usd > 1.1 * price.cost(reply.usage):
        return "price", "warning", f"{detail} The server billed more than that. Correct it with {option}."
    if reply and reply.usage and reply.usage.estimated and price.output:
        return "price", "warning", f"{detail} The server gives no token counts, so costs will be estimated."
    return "price", "ok", detail


def _verdict(trial: Trial) -> Iterator[Row]:
    assert trial.method
    failure, judge, plan = trial.failure_of.get("first"), trial.method.judge, trial.run_plan
    if failure and failure.kind == "unreadable":
        cure = "Try another judge." if judge.structured else f"Try {flag('judge_json')}, or another judge."
        yield "verdict format", "failed", f"{failure.message} {cure}"
    elif failure:
        yield "verdict format", "failed", failure.message
    elif trial.method.judging.method != plan.judging.method:
        untried = f"{flag('method')} {plan.judging.method} was not tried, since its guides cost more calls."
        yield "verdict format", "warning", f"A verdict on the default rubric could be read. {untried}"
    else:
        yield "verdict format", "ok", f"A verdict on the {plan.judging.rubric_name} rubric could be read."
    doubts = [NO_SIGNAL] * too_small_to_judge(judge.model) + kinship_warnings(plan.run.writer, [judge.model])
    if doubts:
        yield "as a judge", "warning", " ".join(doubts)
