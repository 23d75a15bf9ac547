"""A record that gains an optional field keeps the hash that it was released with."""

import json
from pathlib import Path

import pytest
from pydantic import BaseModel, create_model

from longform.hashing import digest
from longform.judging.guided import MethodWording
from longform.judging.method import load_wording
from longform.judging.rubric import Criterion, Rubric
from longform.messages import Hashed, ModelId
from longform.store.records import Judging
from longform.writing.pipeline import Pipeline, load_pipeline

RELEASED = json.loads(Path(__file__).parents[1].joinpath("released/hashes-1.json").read_text("utf-8"))


@pytest.mark.parametrize(("name", "released"), RELEASED["rubrics"].items())
def test_bundled_wording_keeps_its_released_hash(name, released):
    method, wording = load_wording(name)
    assert Judging(judge=ModelId(provider="", name=""), method=method, rubric=wording).rubric_hash == released


@pytest.mark.parametrize(("name", "released"), RELEASED["pipelines"].items())
def test_bundled_pipelines_keep_their_released_hash(name, released):
    assert digest(load_pipeline(name).model_dump()) == released


def test_a_new_optional_field_changes_a_dump_only_when_it_is_used():
    criterion = create_model("Later", __base__=Criterion, evidence=(str, ""))
    rubric = create_model(
        "Later", __base__=Rubric, history=(bool, False), criteria=(tuple[criterion, ...], ...)
    )
    pipeline = create_model("Later", __base__=Pipeline, language=(str | None, None))
    was = load_wording("longform")[1]
    assert rubric(**was).model_dump() == was
    assert rubric(**was, history=True).model_dump() == was | {"history": True}
    assert criterion(name="Wit", evidence="jokes").model_dump()["evidence"] == "jokes"
    assert pipeline(**load_pipeline().model_dump()).model_dump() == load_pipeline().model_dump()


def nested(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        yield kind
        inner = [field.annotation for field in kind.model_fields.values()]
    else:
        inner = getattr(kind, "__args__", ())
    for one in inner:
        yield from nested(one)


@pytest.mark.parametrize("record", [Rubric, Pipeline, MethodWording])
def test_every_part_of_a_hashed_record_is_guarded(record):
    assert [kind for kind in nested(record) if not issubclass(kind, Hashed)] == []
