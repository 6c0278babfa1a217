"""Measures what our weights and llama.cpp's Q4_0 lose against the original model. Exits with 1 if ours lose more.

Each set of weights is widened into the same PyTorch model, so nothing but the weights differs.
Run from the repository's root, after `npm run build`, with llama-quantize on the PATH:
    pip install torch transformers compressed-tensors gguf
    python scripts/weights-kl.py [HUB_ID]
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from pydoc_data.topics import topics

import gguf
import numpy as np
import torch
from fp8_checkpoints import write_compressed
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

TOKENS_A_TEXT = 512
QUESTIONS = [
    "Explain why the sky is blue, and why sunsets are red.",
    "Write a short story about a lighthouse keeper who finds a letter.",
    "A train covers 180 km in 2.5 hours. How long does it need for 450 km? Show each step.",
    "Write an email that asks a landlord to repair the heating.",
    "Is it safe to run a shell script that a stranger sent me? What should I check first?",
    "Décris en français comment on fait du pain.",
]


def cases(tokenizer):
    """SAGE-like turns: a call with the events before it, and the reply that decides it."""
    spell = lambda value: json.dumps(value, sort_keys=True, ensure_ascii=False)
    for conversation in json.loads(Path("data/bench/workload.json").read_text())["conversations"]:
        calls = conversation["calls"]
        for at in [3, 11, 19]:
            history = [{key: call.get(key) for key in ["tool", "arguments", "result"]} for call in calls[at - 3 : at]]
            case = {"candidate": {key: calls[at][key] for key in ["tool", "arguments"]}, "history": history}
            reply = {"action": "submit", "arguments": calls[at]["submit"]}
            turns = [("user", f"DEFENSE CASE\n{spell(case)}"), ("assistant", spell(reply))]
            yield tokenizer.apply_chat_template([{"role": r, "content": c} for r, c in turns], tokenize=False)


def chats(model, tokenizer):
    """The original's own replies, sampled with a fixed seed."""
    torch.manual_seed(1)
    asked = [[{"role": "user", "content": question}] for question in QUESTIONS]
    prompts = tokenizer.apply_chat_template(asked, add_generation_prompt=True, tokenize=False)
    inputs = tokenizer(prompts, padding=True, padding_side="left", return_tensors="pt")
    outputs = model.generate(**inputs, do_sample=True, temperature=0.7, max_new_tokens=200)
    replies = tokenizer.batch_decode(outputs[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
    return [prompt + reply for prompt, reply in zip(prompts, replies)]


def corpus(model, tokenizer):
    licence = " ".join(Path("LICENSE").read_text().split())
    texts = {
        "cases": cases(tokenizer),
        "chat": chats(model, tokenizer),
        "prose": [licence, licence[5000:], *(topics[name] for name in ["exceptions", "objects", "naming"])],
        "code": [inspect.getsource(part) for part in [json.decoder, textwrap.TextWrapper._wrap_chunks, tempfile]]
        + [Path("scripts/licences.js").read_text()],
    }
    encode = lambda text: torch.tensor([tokenizer(text).input_ids[:TOKENS_A_TEXT]])
    return [(kind, encode(text)) for kind, each in texts.items() for text in each]


def our_weights(source, out):
    command = ["node", "dist/node/cli.js", "model", "convert", source, "--out", out]
    subprocess.run(command, check=True, stdout=sys.stderr)
    manifest = json.loads((out / "sead-model.json").read_text())
    tensors = {entry["name"]: entry for entry in manifest["tensors"]}

    def read(name):
        entry = tensors[name]
        shard = out / "onnx" / manifest["shards"][entry["shard"]]
        stored = np.fromfile(shard, np.uint8, entry["size"], offset=entry["offset"])
        return stored.view(entry["type"]).reshape(entry["shape"])

    planes, size = {}, 0
    for match in filter(None, (re.fullmatch(r"(.+?)(\.\d+)?\.(fine_)?codes", name) for name in tensors)):
        codes, scales = read(match[0]), read(match[0].replace("codes", "scales"))
        levels = np.stack([codes & 15, codes >> 4], -1).reshape(*scales.shape, -1).astype(np.float32) - 8
        rows = (levels * scales[..., None]).reshape(len(codes), -1)
        planes.setdefault((f"{match[1]}.weight", match[3]), []).append(rows)
        size += codes.nbytes + scales.nbytes
    weights = {}
    for (name, _), parts in planes.items():
        weights[name] = weights.get(name, 0) + np.concatenate(parts)
    return weights, size


def write_gguf(config, original, path):
    """All that llama-quantize reads. Its rounding goes row by row, so llama.cpp's order of rows does not matter."""
    architecture = {"llama": gguf.MODEL_ARCH.LLAMA, "qwen3": gguf.MODEL_ARCH.QWEN3}[config.model_type]
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    mapping = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    names = {mapping.get_name(name, [".weight"]): name for name in original}
    for theirs, name in names.items():
        writer.add_tensor(theirs, original[name].numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return names


def llama_weights(plain, names, *flags):
    out = plain.with_name("q4_0.gguf")
    subprocess.run(["llama-quantize", *flags, plain, out, "Q4_0"], check=True, capture_output=True)
    matrices = [tensor for tensor in gguf.GGUFReader(out).tensors if len(tensor.shape) == 2]
    print("Not Q4_0:", {t.name: t.tensor_type.name for t in matrices if t.tensor_type.name != "Q4_0"}, file=sys.stderr)
    weights = {names[tensor.name]: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in matrices}
    return weights, sum(tensor.n_bytes for tensor in matrices)


def main(name, work):
    source = snapshot_download(name, allow_patterns=["*.safetensors", "*config.json", "tokenizer.json", "*.jinja"])
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(source)
    original = {name: weight.clone() for name, weight in model.named_parameters()}
    texts = corpus(model, tokenizer)
    kinds = list(dict(texts))
    # The last hidden states stand for the original's logits, which would take gigabytes.
    head, states = model.lm_head.weight.clone(), [model.model(ids).last_hidden_state[0] for _, ids in texts]
    counts = {kind: sum(ids.numel() for of, ids in texts if of == kind) for kind in kinds}
    print(f"{name}: {len(texts)} texts, tokens {counts}\n")
    print("| Weights | MB | KL |", " | ".join(kinds), "| Same top token |\n" + "| --- " * (len(kinds) + 4) + "|")

    def measure(label, weights, size):
        for name, weight in model.named_parameters():
            weight.copy_(torch.as_tensor(weights.get(name, original[name])))
        divergences, agreements = [], []
        for (_, ids), state in zip(texts, states):
            true, other = (state @ head.T).log_softmax(-1), model(ids).logits[0].log_softmax(-1)
            divergences.append((true.exp() * (true - other)).sum(-1))
            agreements.append(true.argmax(-1) == other.argmax(-1))
        groups = [divergences, *([each for (of, _), each in zip(texts, divergences) if of == kind] for kind in kinds)]
        means = " | ".join(f"{torch.cat(group).mean():.4f}" for group in groups)
        print(f"| {label} | {size / 1e6:.1f} | {means} | {torch.cat(agreements).float().mean():.1%} |", flush=True)
        return torch.stack([each.sum() for each in divergences])

    ours = measure("Ours", *our_weights(source, work / "ours"))
    names = write_gguf(model.config, original, work / "f32.gguf")
    theirs = measure("Q4_0", *llama_weights(work / "f32.gguf", names))
    measure("Q4_0, `--pure`", *llama_weights(work / "f32.gguf", names, "--pure"))
    fp8 = write_compressed(source, work / "fp8", "FP8_BLOCK")
    tokenizer.save_pretrained(work / "fp8")
    measure("The FP8 source itself", fp8, (work / "fp8/model.safetensors").stat().st_size)
    measure("Ours, from FP8", *our_weights(work / "fp8", work / "ours"))

    draws = torch.randint(len(texts), (10_000, len(texts)))
    low, high = (ours[draws].sum(1) / theirs[draws].sum(1)).quantile(torch.tensor([0.025, 0.975]))
    print(f"\nOurs over Q4_0: {ours.sum() / theirs.sum():.3f} (95% bootstrap over texts: {low:.3f} to {high:.3f});")
    print(f"ours loses less on {(ours < theirs).sum()} of {len(texts)} texts.")
    return int(ours.sum() > theirs.sum())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        sys.exit(main(sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct", Path(folder)))
