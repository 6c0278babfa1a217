"""Writes the tiny FP8 checkpoints in tests/fixtures/fp8, with the libraries that publishers use.

Beside them goes the hash of each matrix as those libraries read it back. Run from the repository's root:
    pip install torch transformers compressed-tensors
    python scripts/fp8_checkpoints.py
"""

import hashlib
import json
import tempfile
from pathlib import Path
from types import SimpleNamespace

import torch
from compressed_tensors import ModelCompressor
from compressed_tensors.quantization import QuantizationConfig, apply_quantization_config, preset_name_to_scheme
from compressed_tensors.quantization.lifecycle.forward import dequantize
from compressed_tensors.quantization.utils import calculate_qparams
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM, FineGrainedFP8Config, Qwen3Config, Qwen3ForCausalLM
from transformers.integrations.finegrained_fp8 import Fp8Dequantize, Fp8Quantize

FIXTURES = Path("tests/fixtures/fp8")


def block_peaks(weight, block):
    """The largest size in each block. Blocks at the edges may be cut short."""
    return torch.nn.functional.max_pool2d(weight.abs().float()[None], block, ceil_mode=True)[0]


def write_compressed(source, out, preset, block=None):
    """Rounds by the largest weight. `preset` is FP8, FP8_DYNAMIC or FP8_BLOCK. Gives the matrices as read back."""
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16)
    scheme = preset_name_to_scheme(preset, ["Linear"])
    if block:
        scheme.weights.block_structure = block
    apply_quantization_config(model, QuantizationConfig(config_groups={"group_0": scheme}, ignore=["lm_head"]))
    for module in model.modules():
        if not hasattr(module, "weight_scale"):
            continue
        rows, columns = module.weight.shape
        covered = {"tensor": [rows, columns], "channel": [1, columns]}.get(scheme.weights.strategy)
        peaks = block_peaks(module.weight, covered or scheme.weights.block_structure)
        scales, _ = calculate_qparams(-peaks, peaks, scheme.weights)
        module.weight_scale.data.copy_(scales.reshape(module.weight_scale.shape))
        if hasattr(module, "input_scale"):
            module.input_scale.data.fill_(1)
    compressor = ModelCompressor.from_pretrained_model(model)
    compressor.compress_model(model)
    model.save_pretrained(out)
    compressor.update_config(out)
    stored = load_file(out / "model.safetensors")
    return {
        name: dequantize(codes, stored[f"{name}_scale"].float(), args=scheme.weights)
        for name, codes in stored.items()
        if codes.dtype == torch.float8_e4m3fn
    }


def write_fine_grained(source, out, block):
    """Qwen's format. Transformers wants a GPU to load it, so its two conversions are called directly."""
    settings = FineGrainedFP8Config(weight_block_size=block)
    quantizer = SimpleNamespace(quantization_config=settings)
    stored = load_file(source / "model.safetensors")
    matrices = {}
    for name in [name for name in stored if name.endswith("_proj.weight")]:
        stored.update(Fp8Quantize(quantizer).convert({name: stored[name]}))
        pair = {"weight": stored[name], "weight_scale_inv": stored[f"{name}_scale_inv"]}
        matrices.update(Fp8Dequantize(quantizer).convert(pair, name))
    out.mkdir(exist_ok=True)
    save_file(stored, out / "model.safetensors")
    config = json.loads((source / "config.json").read_text())
    (out / "config.json").write_text(json.dumps({**config, "quantization_config": settings.to_dict()}))
    return matrices


def write_fixtures(source):
    torch.manual_seed(1)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "head_dim": 16, "vocab_size": 8}
    counts = {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1}
    Qwen3ForCausalLM(Qwen3Config(**sizes, **counts)).bfloat16().save_pretrained(source)
    FIXTURES.mkdir(exist_ok=True)
    flavours = {
        "fine-grained": write_fine_grained(source, FIXTURES / "fine-grained", [8, 16]),
        "tensor": write_compressed(source, FIXTURES / "tensor", "FP8"),
        "channel": write_compressed(source, FIXTURES / "channel", "FP8_DYNAMIC"),
        # Neither side divides the matrices.
        "block": write_compressed(source, FIXTURES / "block", "FP8_BLOCK", [12, 24]),
    }
    for unused in FIXTURES.glob("*/generation_config.json"):
        unused.unlink()
    hashes = {
        flavour: {name: hashlib.sha256(matrix.numpy().tobytes()).hexdigest() for name, matrix in matrices.items()}
        for flavour, matrices in flavours.items()
    }
    e4m3 = [str(value) for value in torch.arange(256, dtype=torch.uint8).view(torch.float8_e4m3fn).tolist()]
    (FIXTURES / "expected.json").write_text(json.dumps({"e4m3": e4m3, "hashes": hashes}) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_fixtures(Path(folder))
