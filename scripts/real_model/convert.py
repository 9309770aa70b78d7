"""Turn a SmolLM2 checkpoint into an 8-bit GGUF file: convert.py REPO DOWNLOADS TARGET."""

# These packages live in the converter's own environment, which mypy does not see.
# mypy: disable-error-code="import-not-found"

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

FILES = ["config.json", "tokenizer.json", "model.safetensors"]


def describe_network(writer: Any, config: dict[str, Any]) -> None:
    width, heads = config["hidden_size"], config["num_attention_heads"]
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(width)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(width // heads)
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: Any, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for token in tokenizer["added_tokens"]:
        if token["special"]:
            kinds[token["id"]] = gguf.TokenType.CONTROL
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in merges])
    writer.add_add_bos_token(False)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def read_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield float32 arrays. The safetensors package needs torch to read bfloat16."""
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = np.memmap(path, mode="r", offset=file.tell())
    for name, entry in index.items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            sys.exit(f"{path}: {name} is {entry['dtype']}, and only BF16 can be converted.")
        raw = np.array(data[slice(*entry["data_offsets"])])
        values = gguf.quants.dequantize(raw, gguf.GGMLQuantizationType.BF16)
        yield name, values.reshape(entry["shape"])


def interleave_rotary_halves(weights: Any, head_size: int) -> Any:
    """A checkpoint pairs row i of a head with row i + half; llama.cpp pairs neighbours."""
    order = np.arange(len(weights)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return weights[order.ravel()]


def add_weights(writer: Any, checkpoint: Path, config: dict[str, Any]) -> None:
    name_map = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    eight_bit = gguf.GGMLQuantizationType.Q8_0
    for name, stored in read_tensors(checkpoint):
        rotary = name.endswith(("q_proj.weight", "k_proj.weight"))
        weights = interleave_rotary_halves(stored, head_size) if rotary else stored
        target = name_map.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(target, weights)
        else:
            writer.add_tensor(target, gguf.quants.quantize(weights, eight_bit), raw_dtype=eight_bit)


def convert(repo: str, downloads: str, target: str) -> None:
    folder = Path(snapshot_download(repo, allow_patterns=FILES, cache_dir=downloads))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(repo)
    describe_network(writer, config)
    describe_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    add_weights(writer, folder / "model.safetensors", config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
