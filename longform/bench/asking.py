"""How a benchmark puts its own questions to the judge: its wording, and the method that asks by it."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

from pydantic import Field, StringConstraints

from longform import files
from longform.bench.marks import Scale, read_marks
from longform.calls.models import Models
from longform.judging.judge import COLD, TEXT, object_schema
from longform.judging.method import METHOD_WORDING, Method, Part, Verdict
from longform.messages import Choice, Hashed, Sampler
from longform.story import Story
from longform.templates import fence, fill

if TYPE_CHECKING:
    from longform.bench.benchmark import Benchmark

T = TypeVar("T")


class BenchWording(Hashed):
    """`rubrics/methods/NAME.toml`, with `method = "bench:NAME"`. A benchmark adds its own fields."""

    name: str = Field(min_length=1)
    method: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
    sampler: Sampler = COLD
    """The judge's."""


W = TypeVar("W", bound=BenchWording)


@functools.cache
def _bundled(name: str, wording: type[BenchWording]) -> Any:
    return files.read_toml(METHOD_WORDING / f"{name}.toml", wording, {"name": name})


def bundled_wording(name: str, wording: type[W]) -> W:
    """A benchmark's wording as it ships, for what is needed where no judge is asked, such as weights."""
    found: W = _bundled(name, wording)
    return found


@dataclass(frozen=True)
class Asker(Generic[W]):
    """One judge, asked about one task's response. It pays, reads back or forecasts, as `models` does."""

    wording: W
    method: Method
    models: Models
    story: Story

    async def ask(self, prompt: str, read: Callable[[str], T], **how: Any) -> tuple[T, str]:
        """What `read` makes of the reply, and the reply. `how` is for `Judge.question`.

        `read` raises `Unreadable` to have it asked again. If that fails too, the task has no verdict.
        """
        answer = await self.models.ask(self.method.question(self.story, 1, prompt, read, **how))
        return answer.value, answer.reply.text

    async def marks(
        self,
        template: str,
        names: Sequence[str],
        scale: Scale,
        *,
        optional: bool = False,
        usual_tokens: int = 600,
        judged: str = "",
        **values: object,
    ) -> tuple[dict[str, float], str]:
        """Ask for an analysis and a mark under each name. With `optional`, some may be left out or N/A.

        The template's {premise} and {text} are the task and the response, and {form} is the reply's layout.
        `judged` is all the model's text that is shown, if that is more than the response.
        """
        text, keys = self.story.chapters[0].text, [json.dumps(name, ensure_ascii=False) for name in names]
        blanks = ", ".join(f"{key}: <{scale.low:g} to {scale.high:g}>" for key in keys)
        shown = {
            "premise": fence("request", self.story.premise.text),
            "text": fence("text", text),
            "form": f'{{"analysis": "...", {blanks}}}',
        }
        steps = tuple(f"{step:g}" for step in scale.steps)
        leads = ['", ', *[", "] * (len(keys) - 1)]
        return await self.ask(
            fill(template, shown | values),
            functools.partial(read_marks, names=names, scale=scale, optional=optional, judged=judged or text),
            usual_tokens=usual_tokens,
            schema=object_schema({"analysis": TEXT} | {name: {"type": "number"} for name in names}),
            form=(
                Choice('{"analysis": "'),
                *(Choice(f"{lead}{key}: ", steps) for lead, key in zip(leads, keys, strict=True)),
                Choice("}", ("",)),
            ),
        )


@functools.cache
def own_method(benchmark: "Benchmark") -> type[Method]:
    """The judging method whose verdict is the benchmark's `judge`, on the benchmark's own scale."""

    class OwnMethod(Method):
        story_weight = 0.0
        has_judge = benchmark.has_judge

        @classmethod
        def load(cls, path: Path) -> dict[str, Any]:
            return files.read_toml(path, benchmark.wording, {"name": path.stem}).model_dump()

        @functools.cached_property
        def wording(self) -> BenchWording:
            return benchmark.wording.model_validate(self.judging.rubric)

        async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
            asker = Asker(self.wording, self, models, story)
            item = await benchmark.judge(asker, story.premise, story.chapters[0].text)
            assert item.score is not None
            marks: dict[str, float | None] = {name: fmean(own) for name, own in item.marks.items()}
            return Verdict(item.score, {}, marks, item.comments.get("judgment", ""), item.comments)

    return OwnMethod
