"""Loading and saving the network."""

import shutil
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig, PreTrainedModel, set_seed

from .job import Fault, Job, Recipe, tell


def choose_precision(recipe: Recipe) -> tuple[str, str]:
    """Mixed precision and the parameters' type: bf16 where a GPU has it, else 32 bits."""
    has_gpu = torch.cuda.is_available()
    has_bf16 = has_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    mixed = recipe.mixed_precision or ("bf16" if has_bf16 else "no")
    dtype = recipe.parameter_dtype or ("bfloat16" if has_bf16 and mixed != "fp16" else "float32")
    if has_gpu and not has_bf16 and (mixed == "bf16" or dtype == "bfloat16"):
        raise Fault("This GPU has no bf16. Use --mixed-precision fp16, or leave both precisions to be chosen.")
    if mixed == "fp16" and not (has_gpu and (dtype == "float32" or recipe.lora_rank)):
        raise Fault("--mixed-precision fp16 needs a CUDA GPU, and either --parameter-dtype float32 or --lora-rank.")
    if not has_bf16 and not recipe.mixed_precision and not recipe.parameter_dtype:
        tell("note", "No GPU with bf16 was found, so training uses float32.")
    return mixed, dtype


def load_config(job: Job) -> PreTrainedConfig:
    name = job.recipe.base_model
    try:
        config: PreTrainedConfig = AutoConfig.from_pretrained(
            name, revision=job.recipe.model_revision, trust_remote_code=False
        )
    except Exception as error:  # The hub, the disk and the config's own checks have no base class in common.
        raise Fault(f"The base model {name} cannot be read: {error}") from error
    if config.model_type not in ("qwen3", "llama"):
        raise Fault(f'{name} has the model type "{config.model_type}". Only qwen3 and llama can be converted.')
    if getattr(config, "quantization_config", None):
        raise Fault(f"{name} is quantised. Train its original weights.")
    return config


def load_model(job: Job, config: PreTrainedConfig, dtype: str) -> PreTrainedModel:
    recipe = job.recipe
    set_seed(recipe.seed)
    options = {"dtype": getattr(torch, dtype), "trust_remote_code": False}
    model: PreTrainedModel
    if recipe.from_scratch:
        model = AutoModelForCausalLM.from_config(config, **options)
    else:
        try:
            model = AutoModelForCausalLM.from_pretrained(
                recipe.base_model, config=config, revision=recipe.model_revision, **options
            )
        except OSError as error:
            raise Fault(f"{error}\nTo start from random weights, add --from-scratch.") from error
    if job.gradient_checkpointing:
        model.activation_checkpointing_enable({"use_reentrant": False})
    if recipe.lora_rank:
        add_lora(model, recipe.lora_rank, recipe.lora_alpha or 2 * recipe.lora_rank)
    return model


def add_lora(model: PreTrainedModel, rank: int, alpha: float) -> None:
    from peft import LoraConfig, inject_adapter_in_model

    # peft only divides alpha by the rank.
    config = LoraConfig(r=rank, lora_alpha=alpha, target_modules="all-linear")  # type: ignore[arg-type]
    inject_adapter_in_model(config, model)
    for parameter in trainable(model).values():
        parameter.data = parameter.data.float()


def trainable(model: PreTrainedModel) -> dict[str, torch.nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}


@torch.no_grad()
def merged_weights(model: PreTrainedModel) -> dict[str, torch.Tensor]:
    """With any LoRA added in. peft's own merge works in place, and its rounding would change a run that goes on."""
    weights = {name: value for name, value in model.state_dict().items() if ".lora_" not in name}
    for name, module in model.named_modules():
        if (base := weights.pop(f"{name}.base_layer.weight", None)) is not None:
            weights[f"{name}.weight"] = (base + module.get_delta_weight("default")).to("cpu", base.dtype)
    return weights


def save_model(model: PreTrainedModel, assets: Path, folder: Path) -> None:
    """`assets` holds the tokenizer and the system prompt."""
    shutil.copytree(assets, folder)
    model.save_pretrained(folder, state_dict=merged_weights(model))
