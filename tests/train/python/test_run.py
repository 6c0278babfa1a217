import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
import torch
from safetensors.torch import load_file
from support import RECIPE, byte_tokenizer, job_in, tiny_model
from train.job import Fault, Job, Limits, Recipe, read_json
from train.run import run
from train.schedule import Schedule


@pytest.fixture
def recipe(tmp_path: Path) -> Recipe:
    """With dropout, so that a run depends on its random numbers."""
    base = tmp_path / "base"
    tiny_model(attention_dropout=0.1, tie_word_embeddings=True).save_pretrained(base)
    byte_tokenizer(base)
    return replace(RECIPE, base_model=str(base))


def weights_in(folder: Path) -> dict[str, torch.Tensor]:
    return load_file(folder / "model.safetensors")


def steps_of(job: Job) -> list[Any]:
    return [{**json.loads(line), "seconds": None} for line in (job.output / "steps.jsonl").read_text().splitlines()]


def checkpoints_of(job: Job) -> list[str]:
    return sorted(path.name for path in (job.output / "checkpoints").iterdir())


def test_overlong_traces_are_named_and_nothing_is_written(tmp_path: Path, recipe: Recipe) -> None:
    job = job_in(tmp_path / "job", recipe, max_length=62)
    with pytest.raises(Fault, match="62 tokens of --max-length") as raised:
        run(job)
    assert str(raised.value).splitlines()[1:] == ["  UUU?: 63 tokens", "  UUUU?: 64 tokens"] * 2
    assert not job.output.exists()


def test_the_model_has_a_limit_of_its_own(tmp_path: Path, recipe: Recipe) -> None:
    tiny_model(max_position_embeddings=63).save_pretrained(recipe.base_model)
    with pytest.raises(Fault, match="63 tokens of the model's max_position_embeddings"):
        run(job_in(tmp_path / "job", recipe))


@pytest.mark.parametrize("kind", [{}, {"lora_rank": 2}, {"from_scratch": True}], ids=str)
@pytest.mark.parametrize(("steps", "checkpoint"), [(2, "step-000002"), (3, "epoch-0001")])
def test_a_resumed_run_equals_an_unbroken_one(
    tmp_path: Path, recipe: Recipe, kind: dict[str, Any], steps: int, checkpoint: str
) -> None:
    recipe = replace(recipe, warmup_steps=4, weight_decay=0.1, **kind)
    unbroken = job_in(tmp_path / "unbroken", recipe)
    first = job_in(tmp_path / "first", recipe, limits=Limits(None, steps, None))
    second = job_in(tmp_path / "second", recipe, output=first.output, resume=first.output)
    run(unbroken)
    run(first)
    assert checkpoints_of(first) == [checkpoint]
    run(second)
    found, expected = (weights_in(job.output / "model") for job in (second, unbroken))
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    assert steps_of(second) == steps_of(unbroken)
    assert read_json(second.output / "metrics.json")["epochs"] == read_json(unbroken.output / "metrics.json")["epochs"]
    assert checkpoints_of(second) == ["epoch-0001", "epoch-0002"]


def test_resuming_refuses_other_settings_and_a_damaged_checkpoint(tmp_path: Path, recipe: Recipe) -> None:
    first = job_in(tmp_path / "first", recipe)
    run(first)
    with pytest.raises(Fault, match="seed: 42, now 7"):
        run(job_in(tmp_path / "reseeded", replace(recipe, seed=7), resume=first.output))
    (first.output / "checkpoints/epoch-0002/state.pt").write_text("not a checkpoint")
    with pytest.raises(Fault, match=r"state\.pt is damaged"):
        run(job_in(tmp_path / "damaged", recipe, resume=first.output))


def test_lora_is_merged_and_leaves_the_rest_alone(tmp_path: Path, recipe: Recipe) -> None:
    job = job_in(tmp_path / "job", replace(recipe, lora_rank=2, lora_alpha=6))
    run(job)
    before, after = weights_in(Path(recipe.base_model)), weights_in(job.output / "model")
    adapters = torch.load(job.output / "checkpoints/epoch-0002/state.pt")["parameters"]
    assert after.keys() == before.keys()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {name for name in before if name.endswith("_proj.weight")}
    for name in changed:
        down, up = (adapters[name.replace("weight", f"lora_{side}.default.weight")] for side in "AB")
        torch.testing.assert_close(after[name], before[name] + 6 / 2 * up @ down)


def test_time_ends_a_run(tmp_path: Path, recipe: Recipe) -> None:
    job = job_in(tmp_path / "job", recipe, limits=Limits(None, None, 1e-9))
    run(job)
    assert checkpoints_of(job) == ["step-000001"]
    assert (job.output / "model/prompt.txt").read_text() == "S"


def test_a_loss_that_is_not_finite_leaves_no_model(tmp_path: Path, recipe: Recipe) -> None:
    job = job_in(tmp_path / "job", replace(recipe, learning_rate=1e38, weight_decay=100))
    with pytest.raises(FloatingPointError):
        run(job)
    assert not (job.output / "model").exists()


def test_an_epoch_takes_each_trace_once_and_the_rate_rises_and_falls() -> None:
    schedule = Schedule(
        replace(RECIPE, learning_rate=6, warmup_steps=2, lr_schedule="linear"), Limits(2, None, None), 5
    )
    first, second = ([index for step in steps for index in schedule.indices(step)] for steps in ([0, 1, 2], [3, 4, 5]))
    assert sorted(first) == sorted(second) == [0, 1, 2, 3, 4]
    assert first != second
    assert [schedule.learning_rate(step, 0) for step in range(6)] == pytest.approx([3, 5, 4, 3, 2, 1])
