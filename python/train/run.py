"""A job from start to end. Nothing is written to the output folder until all input has been accepted."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import torch
import transformers
from accelerate import Accelerator, DistributedDataParallelKwargs
from transformers import PreTrainedConfig

from .chat import ChatTokenizer
from .checkpoints import Progress, find_checkpoint, read_progress, read_state, save_checkpoint, staged
from .job import VERSION, Fault, Job, read_records, tell, write_json
from .loop import train
from .model import choose_precision, load_config, load_model, save_model, trainable
from .phrases import find_phrases
from .traces import Trace, encode, label_weights, refuse_overlong, token_audit
from .trainer import Trainer
from .vocabulary import copy_tokenizer, train_tokenizer

SPLITS = ("train", "validation")
# More than this changes a small vocabulary little, and takes long.
TOKENIZER_TRACES = 5000


def gather_assets(job: Job, config: PreTrainedConfig, checkpoint: Path | None, folder: Path) -> None:
    """The tokenizer and the system prompt, which go with every copy of the weights."""
    recipe = job.recipe
    folder.mkdir()
    (folder / "prompt.txt").write_bytes(job.prompt.encode())
    source = str(checkpoint / "model") if checkpoint else recipe.base_model
    if copy_tokenizer(source, recipe.model_revision, folder):
        return
    if checkpoint or not recipe.from_scratch:
        raise Fault(f"{source} has no tokenizer.json. To start from a config.json alone, add --from-scratch.")
    stride = job.audit["splits"]["train"]["traces"] // TOKENIZER_TRACES | 1
    sample = (record for index, record in enumerate(read_records(job.work, "train")) if index % stride == 0)
    traces = [record["messages"] for record in sample]
    texts = (f"{message['role']}\n{message['content']}" for messages in traces for message in messages)
    phrases = find_phrases(traces, config.vocab_size // 3) if recipe.phrases else []
    train_tokenizer(texts, config.vocab_size, folder, phrases)


def encode_splits(job: Job, config: PreTrainedConfig, chat: ChatTokenizer) -> dict[str, list[Trace]]:
    tell("note", "Tokenising")
    splits = {split: [encode(record, chat) for record in read_records(job.work, split)] for split in SPLITS}
    every = [trace for traces in splits.values() for trace in traces]
    limits = [(job.max_length, "--max-length"), (config.max_position_embeddings, "the model's max_position_embeddings")]
    refuse_overlong(every, *min(limits))
    if max(row.tokens.max() for trace in every for row in trace.rows) >= config.vocab_size:
        raise Fault(f"The tokenizer has more tokens than the vocab_size of {config.vocab_size} in config.json.")
    return splits


def start_accelerator(job: Job, mixed_precision: str) -> Accelerator:
    gpus = torch.cuda.device_count()
    if 0 < gpus < job.recipe.processes:
        raise Fault(f"--processes is {job.recipe.processes}, but the number of GPUs is {gpus}.")
    return Accelerator(
        cpu=not gpus and job.recipe.processes > 1,
        mixed_precision=mixed_precision,
        kwargs_handlers=[DistributedDataParallelKwargs(gradient_as_bucket_view=True)],
    )


def run(job: Job) -> None:
    transformers.logging.disable_progress_bar()
    # A CPU is many times slower on numbers this small, and gradients become so as the loss falls.
    torch.set_flush_denormal(True)
    mixed_precision, dtype = choose_precision(job.recipe)
    accelerator = start_accelerator(job, mixed_precision)
    settings = {**asdict(job.recipe), "mixed_precision": mixed_precision, "parameter_dtype": dtype}
    signature = {**settings, **{f"{split} data": job.audit["splits"][split]["sha256"] for split in SPLITS}}
    checkpoint = find_checkpoint(job.resume) if job.resume else None
    progress = read_progress(checkpoint, signature) if checkpoint else Progress()

    config, assets = load_config(job), job.work / "assets"
    if accelerator.is_main_process:
        gather_assets(job, config, checkpoint, assets)
    accelerator.wait_for_everyone()
    chat = ChatTokenizer(assets)
    splits = encode_splits(job, config, chat)
    if job.recipe.from_scratch:
        config.bos_token_id, config.pad_token_id, config.eos_token_id = None, None, chat.end_of_turn
    model = load_model(job, config, dtype)
    weights = label_weights(splits["train"], job.recipe.balance_labels)
    trainer = Trainer(accelerator, model, job.recipe, weights)
    if checkpoint:
        trainer.restore(read_state(checkpoint))
        tell("note", f"Resuming {checkpoint} after step {progress.steps}")
    parameters = sum(parameter.numel() for parameter in trainable(model).values())
    tell("note", f"Training {parameters:,} parameters on {accelerator.device.type}")

    if accelerator.is_main_process:
        job.output.mkdir(parents=True, exist_ok=True)
        libraries = {name: version(name) for name in ("torch", "transformers", "accelerate")}
        described = {"settings": {**settings, **asdict(job.limits)}, "device": accelerator.device.type}
        write_json(job.output / "run.json", {"version": VERSION, **described, "libraries": libraries})
        tokens = {split: token_audit(traces) for split, traces in splits.items()}
        write_json(job.output / "data_audit.json", {**job.audit, "tokens": tokens, "labelWeights": weights})

    def save(name: str) -> None:
        if accelerator.is_main_process:
            save_checkpoint(job.output / "checkpoints" / name, trainer, assets, signature, progress)

    epochs = train(job, trainer, splits["train"], splits["validation"], progress, save)
    if accelerator.is_main_process:
        with staged(job.output / "model") as staging:
            save_model(model, assets, staging)
        totals = {"steps": progress.steps, "seconds": progress.seconds, "tokens": progress.tokens}
        metrics = {"version": VERSION, "trainedParameters": parameters, **totals, "epochs": epochs}
        write_json(job.output / "metrics.json", metrics)
    accelerator.wait_for_everyone()
    accelerator.end_training()
