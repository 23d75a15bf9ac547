"""What a run folder holds. Changing any of it needs a new format number and a migration."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from longform.hashing import digest
from longform.messages import Hashed, ModelId, Record, Reply, Sampler, Usage
from longform.options import DEFAULT_METHOD
from longform.story import Failure, Premise

FORMAT = 2
"""Format 2 only adds optional fields, which are left out of a record while they have their defaults."""

EQBENCH_CHAPTER_WORDS = 1000
"""What EQ-Bench's prompts ask for. A runs file does not record it."""

Role = Literal["writer", "judge"]
# As it will be once saved and loaded (no tuples, no numeric keys), so that it compares and hashes alike.
Json = Annotated[dict[str, Any], AfterValidator(lambda data: json.loads(json.dumps(data)))]


class Run(Hashed):
    """`run.json`: a full copy of what produces the stories."""

    format_1 = "format kind sampler iterations token_limits details"

    format: int = FORMAT
    created: str
    kind: str = "stories"
    """`stories`, `manuscripts`, or the name of a benchmark."""
    writer: ModelId
    sampler: Sampler = Sampler()
    pipeline: Json | None
    """The turn templates, or a `FunctionRecord`. `None` when the stories were written elsewhere."""
    premises: tuple[Premise, ...]
    iterations: int = 1
    token_limits: tuple[int, ...] = ()
    """Each `--max-tokens` that the run has been given, in order."""
    details: Json = {}
    """Where an imported run came from."""
    folder: str | None = None
    """The name that its folder was given, which shows when it has been renamed."""
    step: int | None = None
    """The training step of the checkpoint that wrote it."""
    tags: dict[str, str] = {}

    @property
    def is_benchmark(self) -> bool:
        return self.kind not in ("stories", "manuscripts")

    @property
    def has_function(self) -> bool:
        """Whether a Python function writes its stories."""
        return "function" in (self.pipeline or {})

    @property
    def has_turns(self) -> bool:
        """Whether each story is one conversation, whose turns are known."""
        return self.pipeline is not None and not self.has_function

    @property
    def stated_words(self) -> int | None:
        """A chapter's length, as its pipeline or its import states it. No score rests on any other."""
        return (self.details if self.pipeline is None else self.pipeline).get("chapter_words")

    @property
    def language(self) -> str | None:
        """The code of the language that its pipeline or its import states. `None` for English, too."""
        return (self.details if self.pipeline is None else self.pipeline).get("language")

    @property
    def target_words(self) -> int | None:
        """The length that each chapter was asked to have: as stated, or as EQ-Bench's prompts have it."""
        from_eqbench = self.pipeline is None and self.details.get("source") == "eqbench"
        return self.stated_words or (EQBENCH_CHAPTER_WORDS if from_eqbench else None)


class FunctionRecord(Hashed):
    """What a run keeps of a pipeline that is a Python function. The code itself is never stored."""

    name: str
    function: str
    chapters: int
    chapter_words: int
    language: str | None = None
    context_tokens: int | None = None
    roles: dict[str, ModelId] = {}
    """The roles that have a model of their own."""
    code: dict[str, str] = {}
    """A digest of each definition and data file that the function reaches, by its name."""
    changes: int = 0
    """How often it has been changed since the run began, by `--allow-changed-pipeline`."""


class Written(Hashed):
    """`written/STORY/story.json`: how far a pipeline's function has got with a story."""

    asked_chapters: int
    plan: str = ""
    profiles: str = ""
    chapters: tuple[str, ...] = ()
    """The names of their files, in order."""
    finished: bool = False
    failure: Failure | None = None
    notes: tuple[str, ...] = ()


class WrittenChapter(Hashed):
    """`written/STORY/chapter-N-DIGEST.json`."""

    text: str
    title: str = ""
    cut_off: bool = False


class Kept(Record):
    """`written/STORY/kept-STEP-DIGEST.json`: what the user's own app gave at one step."""

    step: str
    value: Any


class GivenChapter(Hashed):
    format_1 = "title"

    text: str
    title: str = ""
    number: int | None = None
    """Given only where an earlier chapter is missing."""


def without_gaps(chapters: Sequence[GivenChapter]) -> list[GivenChapter]:
    """The chapters that have text. Those after an empty one keep their numbers."""
    kept: list[GivenChapter] = []
    for number, chapter in enumerate(chapters, 1):
        if chapter.text:
            kept.append(chapter if number == len(kept) + 1 else chapter.model_copy(update={"number": number}))
    return kept


class GivenText(Record):
    """`texts/STORY.json`: a story, or the start of one, that was written elsewhere."""

    story: str
    planning: tuple[str, ...] = ()
    chapters: tuple[GivenChapter, ...] = ()
    expected_chapters: int
    plan: str = ""
    profiles: str = ""
    failure: Failure | None = None


class Judging(Record):
    """`judgings/NAME.json`: one judge with one rubric. Its verdicts are ordinary calls."""

    name: str = ""
    created: str = ""
    judge: ModelId
    method: str = DEFAULT_METHOD
    rubric: Json
    """A full copy of the method's instructions and weights."""
    sampler: Sampler = Sampler()
    structured: bool = False
    """The judge is asked for schema-constrained JSON."""
    window: int | None = None
    """The judge's context window in tokens, when a text had to be divided to fit it."""
    sample: int = 1
    guides: Json = {}
    """By premise id: the criteria, checklist or reference that the method judges against."""
    members: tuple[str, ...] = ()
    """For a panel, the judgings whose mean it is."""

    @property
    def recency(self) -> tuple[str, bool]:
        """A sort key, oldest first. A panel is newer than a judging begun in the same millisecond."""
        return self.created, bool(self.members)

    @property
    def has_fixed_rubric(self) -> bool:
        """Whether every premise is judged on the same 0-20 criteria."""
        return self.method == DEFAULT_METHOD

    @property
    def rubric_name(self) -> str:
        return str(self.rubric.get("name", self.method))

    @property
    def rubric_hash(self) -> str:
        """A hash that is equal for rubrics that ask and weigh alike, whatever they are called."""
        return digest(self.method, {k: v for k, v in self.rubric.items() if k != "name"})[:8]


class Shown(Hashed):
    """`shown/judging.json`: what decides the judging that is shown, other than which is the newest."""

    pinned: str | None = None
    returned_to: tuple[tuple[str, str], ...] = ()
    """Each judging that a command went back to, and when it last did, earliest first."""

    def recency(self, judging: Judging) -> tuple[str, int, bool]:
        """A sort key, oldest first. A judging is as new as its last use."""
        created, is_panel = judging.recency
        returns = ((when, turn) for turn, (name, when) in enumerate(self.returned_to) if name == judging.name)
        return *max([(created, -1), *returns]), is_panel


class Key(Record):
    """Where a call is filed."""

    story: str
    """The premise's id and the iteration."""
    step: str
    asked: str
    """A digest of the model, its settings and the messages."""
    sample: int = 1


class Attempt(Hashed):
    """`calls/STORY/STEP.ASKED.SAMPLE.N.json`: one try at a call, valid or not."""

    format_1 = "follows omitted_turns seconds batch reply failure cost_usd"

    key: Key
    role: Role
    model: ModelId
    follows: str | None = None
    """The `asked` digest of the turn before this one in its conversation."""
    omitted_turns: int = 0
    """Earlier turns that were left out to fit `--context-tokens`."""
    time: str
    seconds: float | None = None
    batch: str | None = None
    reply: Reply | None = None
    failure: Failure | None = None
    """Set when the call itself failed. Whether a whole reply is valid is decided on reading it."""
    cost_usd: float | None = None
    """`None` when the price is unknown."""
    token_limit: int | None = None
    """The limit that was asked for. The reply's `sent` has the one that left."""
    at_most: Usage | None = None
    """Set if we never heard the bill: the most tokens that it could be for."""
    at_most_usd: float | None = None
    """The most that may have been billed, if that is not simply `cost_usd`."""
    waived: Failure | None = None
    """The failure that this would be, had the user not allowed it."""
    pipeline_role: str | None = None
    """The role that a pipeline's function asked, such as `editor`."""
    from_branches: bool = False
    """A copy of a call that the run's branches paid for. Its tokens and cost are counted there."""

    @property
    def charge(self) -> float:
        """What a budget counts."""
        return max(self.cost_usd or 0.0, self.at_most_usd or 0.0)

    @property
    def limit(self) -> int | None:
        """The token limit, in either format."""
        return self.token_limit or _limit_in(self.reply.sent if self.reply else {})


def _limit_in(sent: dict[str, Any]) -> int | None:
    limit = sent.get("max_tokens") or sent.get("max_completion_tokens")
    return limit if isinstance(limit, int) else None


class BatchItem(Record):
    """What is needed to file a batch's result, when the request itself is no longer at hand."""

    attempt: Attempt
    sent: dict[str, Any]
    dropped: tuple[str, ...]

    @property
    def pending(self) -> Attempt:
        """The attempt while its batch is open. Format 1 kept no bound, so a whole story's size stands in."""
        most = self.attempt.at_most or Usage(input=25_000, output=_limit_in(self.sent) or 0)
        return self.attempt.model_copy(update={"at_most": most})


class Batch(Record):
    """`batches/TAG.json`: written before a batch is submitted, so that it is never submitted twice."""

    tag: str
    created: float
    model: ModelId
    role: Role
    items: dict[str, BatchItem]
    id: str | None = None
    closed: bool = False
    """Its results are filed, or it never reached the provider."""
