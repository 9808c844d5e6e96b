"""Converts a dense Granite 4.0 checkpoint to a Q8_0 GGUF for llama.cpp, without PyTorch.

Usage: python to_gguf.py MODEL_DIR OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Config = dict[str, Any]
Weight = NDArray[np.float32]


def add_shape(out: gguf.GGUFWriter, config: Config) -> None:
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["shared_intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    out.add_attention_scale(config["attention_multiplier"])
    out.add_embedding_scale(config["embedding_multiplier"])
    out.add_residual_scale(config["residual_multiplier"])
    out.add_logit_scale(config["logits_scaling"])


def add_tokenizer(out: gguf.GGUFWriter, source: Path, size: int) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    kinds: dict[int, gguf.TokenType] = {}
    for token in tokenizer["added_tokens"]:
        tokens[token["id"]] = token["content"]
        kinds[token["id"]] = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("dbrx")
    out.add_token_list([tokens[number] for number in range(size)])
    out.add_token_types([kinds.get(number, gguf.TokenType.NORMAL) for number in range(size)])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(out)  # merges, special ids, chat template


def interleave(weight: Weight, heads: int) -> Weight:
    """llama.cpp rotates adjacent pairs; the checkpoint stores each head as two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def llama_weights(source: Path, config: Config) -> Iterator[tuple[str, Weight]]:
    """The checkpoint's weights, named and laid out as a Llama's are."""
    with safe_open(source / "model.safetensors", "np") as checkpoint:
        for name in checkpoint.keys():  # noqa: SIM118  (a checkpoint is not iterable)
            weight = checkpoint.get_tensor(name).astype(np.float32)
            if "shared_mlp.input_linear" in name:
                for part, half in zip(("gate_proj", "up_proj"), np.split(weight, 2), strict=True):
                    yield name.replace("shared_mlp.input_linear", f"mlp.{part}"), half
            elif "q_proj" in name:
                yield name, interleave(weight, config["num_attention_heads"])
            elif "k_proj" in name:
                yield name, interleave(weight, config["num_key_value_heads"])
            else:
                yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weight


def convert(source: Path, target: Path) -> None:
    config: Config = json.loads((source / "config.json").read_bytes())
    out = gguf.GGUFWriter(target, "granite")
    out.add_name(source.name)
    add_shape(out, config)
    add_tokenizer(out, source, config["vocab_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in llama_weights(source, config):
        gguf_name = names.get_name(name, try_suffixes=(".weight",))
        if gguf_name is None:
            sys.exit(f"{source} is not a dense Granite 4.0 checkpoint: it has a weight named {name}")
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        out.add_tensor(gguf_name, gguf.quantize(weight, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
