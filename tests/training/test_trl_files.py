"""Real training: TRL's SFT, DPO and KTO on the small model, from the files that `export` writes."""

import math
import re

import pytest

from longform.providers.hf_weights import locate
from tests.branch.writers import Cast
from tests.training.test_trl import LOCAL, SMOL

pytestmark = pytest.mark.hf

STEPS = {"max_steps": 2, "logging_steps": 1, "save_strategy": "no", "gradient_checkpointing": False}
TURNS = """
chapters = 2
chapter_words = 30
min_chars = 1
first_chapter = "{writing_prompt} Write chapter 1 of 2, in {chapter_words} words."
middle_chapter = "Write chapter {chapter_number} of 2, in {chapter_words} words."
last_chapter = "Write chapter {chapter_number} of 2, in {chapter_words} words."
"""


@pytest.fixture
def exported(lf, api, no_plots, tmp_path):
    """A dataset in this format, loaded as the guide loads it, and what `export` said."""
    from datasets import load_dataset

    api.reply = Cast()
    (tmp_path / "turns.toml").write_text(TURNS)
    (tmp_path / "premises.txt").write_text("A late ferry.\n\nThe last baker.\n")

    def exported(form, run="--pipeline turns.toml --prompts premises.txt"):
        lf("run", "--test-model", "steady", "--judge-model", "judge", *run.split())
        lf("branch", "steady", "--test-model", "poor", "--chapter", 2, "--samples", 1)
        said = lf("export", "steady", "--format", form, "--output", "data.jsonl").err
        return load_dataset("json", data_files="data.jsonl", split="train", cache_dir="cache"), said

    return exported


def trainer_for(form, data, **options):
    import trl
    from peft import LoraConfig

    trainer, config = (getattr(trl, form.upper() + part) for part in ("Trainer", "Config"))
    args = config("out", **LOCAL, **STEPS, learning_rate=1e-3, max_length=None, **options)
    return trainer(str(locate(SMOL)), args=args, train_dataset=data, peft_config=LoraConfig(r=2))


def assert_trains(trainer):
    trainer.train()
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    assert len(losses) == 2 and all(0 < loss < math.inf for loss in losses)
    assert any(weight.any() for name, weight in trainer.model.named_parameters() if "lora_B" in name)


def test_sft_learns_from_the_chapter_alone(exported):
    data, _ = exported("sft")
    trainer = trainer_for("sft", data, per_device_train_batch_size=1)
    assert 2 in data["chapter"]
    for row, tokens in zip(data, trainer.train_dataset, strict=True):
        labels = trainer.data_collator([tokens])["labels"][0]
        learnt = trainer.processing_class.decode(labels[labels != -100], skip_special_tokens=True)
        assert learnt.strip() == row["completion"][0]["content"]
    assert_trains(trainer)


def test_dpo_trains(exported):
    assert_trains(trainer_for("dpo", exported("dpo")[0], per_device_train_batch_size=1))


def test_kto_trains(exported):
    """It reads each row four times, so it gets only the model's first layers."""
    data, _ = exported("kto")
    assert set(data["label"]) == {True, False}
    shallow = {"num_hidden_layers": 2}
    assert_trains(trainer_for("kto", data, per_device_train_batch_size=2, model_init_kwargs=shallow))


def test_the_advised_length_holds_every_row(exported):
    from transformers import AutoTokenizer

    data, said = exported("sft", "--limit 1 --chapters 2")
    tokenizer = AutoTokenizer.from_pretrained(locate(SMOL, weights=False))
    texts = [tokenizer.apply_chat_template(row["prompt"] + row["completion"], tokenize=False) for row in data]
    longest = max(map(len, tokenizer(texts)["input_ids"]))
    assert 1024 < longest <= int(re.search(r"or (\d+) to allow", said)[1]) < 1.6 * longest
