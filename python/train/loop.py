"""Steps until a limit is reached, with reports and checkpoints on the way."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from .checkpoints import Progress, Tally
from .job import Job, tell
from .schedule import Schedule
from .traces import Trace
from .trainer import Trainer

NOTE_EVERY_SECONDS = 15
STEP_LOG = "steps.jsonl"


def rewind_log(path: Path, steps: int) -> None:
    """Drops the steps that a resumed run is about to take again."""
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    path.write_text("".join(line for line in lines if line.endswith("\n") and json.loads(line)["step"] <= steps))


def train(
    job: Job,
    trainer: Trainer,
    traces: Sequence[Trace],
    validation: Sequence[Trace],
    progress: Progress,
    save: Callable[[str], None],
) -> list[dict[str, object]]:
    """Gives the report of each epoch, of which the last may be partial."""
    schedule = Schedule(job.recipe, job.limits, len(traces))
    accelerator = trainer.accelerator
    log = job.output / STEP_LOG
    if accelerator.is_main_process:
        rewind_log(log, progress.steps)

    def epoch_report() -> dict[str, object]:
        tally, scores = progress.epoch, trainer.evaluate(validation)
        epoch = progress.steps / schedule.steps_per_epoch
        words = [f"{label} {score['loss']:.4f} ({score['exact']:.0%} exact)" for label, score in scores.items()]
        tell("note", f"Epoch {epoch:.3g}: loss {tally.loss / tally.traces:.4f}, validation {', '.join(words) or '-'}")
        losses = {"loss": tally.loss / tally.traces, "weightedLoss": tally.weighted_loss / tally.traces}
        return {"epoch": epoch, "steps": progress.steps, **losses, "validation": scores}

    started, noted, recent = time.monotonic() - progress.seconds, -float("inf"), []
    while schedule.done(progress.steps, progress.seconds) < 1:
        chosen = [traces[index] for index in schedule.indices(progress.steps)]
        rate = schedule.learning_rate(progress.steps, progress.seconds)
        losses = trainer.step(chosen, rate, job.recipe.seed + progress.steps)
        progress.steps += 1
        progress.seconds = trainer.latest(time.monotonic() - started)
        progress.tokens += sum(trace.tokens for trace in chosen)
        progress.epoch.traces += len(chosen)
        progress.epoch.loss += sum(losses)
        weighted = (trainer.weights[trace.label] * loss for trace, loss in zip(chosen, losses, strict=True))
        progress.epoch.weighted_loss += sum(weighted)

        entry = {"step": progress.steps, "loss": fmean(losses), "learningRate": rate, "seconds": progress.seconds}
        if accelerator.is_main_process:
            with log.open("a") as lines:
                print(json.dumps(entry), file=lines)
        done = min(1, schedule.done(progress.steps, progress.seconds))
        recent += losses
        if progress.seconds - noted >= NOTE_EVERY_SECONDS:
            speed, left = progress.tokens / progress.seconds, progress.seconds * (1 / done - 1) / 60
            tell("note", f"Step {progress.steps}: loss {fmean(recent):.4f}, {speed:,.0f} tokens/s, {left:.1f} min left")
            noted, recent = progress.seconds, []

        epochs, place = divmod(progress.steps, schedule.steps_per_epoch)
        if place == 0:
            progress.epochs.append(epoch_report())
            progress.epoch = Tally()
        if place == 0 and job.save_each_epoch:
            save(f"epoch-{epochs:04d}")
        elif (done == 1 and job.save_each_epoch) or (job.save_steps and progress.steps % job.save_steps == 0):
            save(f"step-{progress.steps:06d}")
    return [*progress.epochs, *([epoch_report()] if progress.epoch.traces else [])]
