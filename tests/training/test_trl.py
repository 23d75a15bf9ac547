"""Real training: TRL's GRPO with the reward and the callback, and the callback's effect on a trainer."""

import random
import shutil
from pathlib import Path

import pytest

import longform
from longform.providers.hf_weights import locate

pytestmark = pytest.mark.hf

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
JUDGE = {"judge_model": "judge", "judge_price": "3,15", "judge_max_tokens": 400}
SHORT = {"pipeline": "direct", "limit": 2, "chapters": 2, "chapter_words": 10, "max_tokens": 6}
LOCAL = {"use_cpu": True, "bf16": False, "disable_tqdm": True, "report_to": "none"}
OURS = "eval_longform/"


@pytest.fixture(autouse=True)
def one_thread():
    """Beside any other busy process, torch's threads spend their time waiting for each other."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def logged(trainer):
    """By step, what the callback put in the trainer's history."""
    entries = (entry for entry in trainer.state.log_history if f"{OURS}failed" in entry)
    return {
        entry["step"]: {name.removeprefix(OURS): entry[name] for name in entry if name.startswith(OURS)}
        for entry in entries
    }


def test_grpo_trains_on_the_reward_and_tensorboard_gets_the_figures(api, monkeypatch):
    from datasets import Dataset
    from peft import LoraConfig
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
    from trl import GRPOConfig, GRPOTrainer

    monkeypatch.setenv("TENSORBOARD_LOGGING_DIR", "board")
    premises = ["Write a story about a ferry that is late.", "Write a story about the last of the bakers."]
    rows = [
        {"prompt": [{"role": "user", "content": one}], "chapter_words": 10, "topic": 1} for one in premises
    ]
    trainer = GRPOTrainer(
        str(locate(SMOL)),
        reward_funcs=[longform.reward(budget=1, **JUDGE), longform.reward()],
        args=GRPOConfig(
            "out",
            **LOCAL | {"report_to": "tensorboard"},
            max_steps=2,
            save_steps=1,
            logging_steps=2,
            learning_rate=1e-3,
            num_generations=4,
            per_device_train_batch_size=4,
            max_completion_length=12,
            temperature=0.7,
            activation_checkpointing=False,
        ),
        train_dataset=Dataset.from_list(rows),
        peft_config=LoraConfig(r=2),
        callbacks=[longform.callback(run_id="grpo", budget=1, **SHORT, **JUDGE)],
    )
    trainer.train()

    assert any(weight.any() for name, weight in trainer.model.named_parameters() if "lora_B" in name)
    board = EventAccumulator("board").Reload()

    def curve(tag):
        return {event.step: event.value for event in board.Scalars(tag)}

    results = {step: longform.load(f"grpo_checkpoint-{step}") for step in (1, 2)}
    assert [result.step for result in results.values()] == [1, 2]
    for name, figure in {
        "score": lambda result: result.score,
        "score_low": lambda result: result.ci[0],
        "fall": lambda result: result.degradation.first_to_last,
        "defects": lambda result: result.defect_coverage.serious / 4,
        "scored": lambda result: 2,
        "cost_usd": lambda result: result.cost_usd,
    }.items():
        assert curve(f"eval/longform/{name}") == pytest.approx({n: figure(r) for n, r in results.items()})
    assert curve("eval/longform/slop") and curve("eval/longform/failed") == {1: 0, 2: 0}
    # The trainer's own means come at its own step alone, though the callback logged before that.
    for tag in "rewards/longform/mean", "rewards/longform_free/mean", "longform/repetition":
        assert list(curve(f"train/{tag}")) == [2] and 0 < curve(f"train/{tag}")[2] <= 1
    assert curve("train/longform/cost_usd")[2] > 0 == curve("train/longform/missing")[2]


@pytest.fixture(scope="module")
def tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(locate(SMOL, weights=False))


@pytest.fixture
def train(api, tokenizer):
    """Trains a tiny model whole, with dropout, so that any use of the random state shows in its weights."""
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig, Trainer, TrainingArguments

    def train(folder, *callbacks, steps=2, seed=0, resume=None):
        torch.manual_seed(seed)
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        config = LlamaConfig(vocab_size=len(tokenizer), attention_dropout=0.5, **sizes)
        trainer = Trainer(
            AutoModelForCausalLM.from_config(config),
            TrainingArguments(folder, **LOCAL, max_steps=steps, save_steps=1, logging_steps=1),
            train_dataset=[{"input_ids": [5, 6, 7, n], "labels": [5, 6, 7, n]} for n in range(8)],
            processing_class=tokenizer,
            callbacks=list(callbacks),
        )
        trainer.train(resume_from_checkpoint=resume)
        return trainer

    return train


def test_the_callback_leaves_the_training_as_it_would_have_been(train):
    import numpy as np
    from transformers import TrainerCallback

    class Watch(TrainerCallback):
        def __init__(self):
            self.seen = []

        def on_save(self, args, state, control, model, **kwargs):
            self.seen.append((random.random(), np.random.random(), model.training, control.state()))

    plain, watched = Watch(), Watch()
    without = train("a", plain)
    beside = train("b", longform.callback(**SHORT, **JUDGE), watched)
    assert watched.seen == plain.seen and all(figures["score"] for figures in logged(beside).values())
    assert all(a.equal(b) for a, b in zip(without.model.parameters(), beside.model.parameters(), strict=True))
    losses = [[entry for entry in one.state.log_history if "loss" in entry] for one in (without, beside)]
    assert losses[0] == losses[1]


def test_resuming_pays_nothing_twice_and_experiments_do_not_collide(train, api):
    callback = longform.callback(tag={"lr": "low"}, **SHORT, **JUDGE)
    first = train("a/out", callback)
    paid = api.calls["judge"]
    shutil.rmtree("a/out/checkpoint-2")
    resumed = logged(train("a/out", callback, resume=True))
    assert resumed[1]["score"] == logged(first)[1]["score"] and resumed[2] == logged(first)[2]
    assert api.calls["judge"] == paid

    # Another experiment, and then the first again with other weights.
    for folder in "b/out", "a/out":
        assert logged(train(folder, callback, steps=1, seed=1))[1]["scored"] == 2
    results = [longform.load(path) for path in Path("runs").glob("*checkpoint-1")]
    assert len(results) == 3 and len({result.tags["experiment"] for result in results}) == 2
    assert all(result.tags["lr"] == "low" for result in results)


def test_one_budget_covers_every_checkpoint(train):
    found = logged(train("out", longform.callback(budget=0.09, **SHORT, **JUDGE), steps=3))
    assert found[1]["score"] and not found[1]["failed"]
    assert found[3]["failed"] and not found[3].keys() & {"score", "fall", "score_low"}
    assert found[3]["total_cost_usd"] == pytest.approx(sum(one["cost_usd"] for one in found.values()))
    assert found[3]["total_cost_usd"] <= 0.09


def test_a_failed_evaluation_logs_no_figure_and_only_the_main_process_evaluates(train, api):
    api.key = "another"
    trainer = train("out", callback := longform.callback(**SHORT, **JUDGE))
    assert logged(trainer) == {1: {"failed": 1}, 2: {"failed": 1}}

    api.key, trainer.state.is_world_process_zero = None, False
    before = len(api.requests), len(trainer.state.log_history)
    trainer.callback_handler.on_save(trainer.args, trainer.state, trainer.control)
    assert callback in trainer.callback_handler.callbacks
    assert (len(api.requests), len(trainer.state.log_history)) == before
