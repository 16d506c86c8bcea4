"""Downloads a model of the Llama architecture, and writes it for llama.cpp.

    python scripts/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct model.gguf

It knows only SmolLM's tokenizer. For other models, use llama.cpp's converter.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the weights' bfloat16)
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

# Eight bits a weight run several times as fast as sixteen on a plain CPU.
KINDS = gguf.GGMLQuantizationType


def add_shape(out: Any, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads)
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // heads)


def add_tokenizer(out: Any, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [kinds.CONTROL if token in special else kinds.NORMAL for token in tokens]
    )
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def add_weights(out: Any, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    for name, stored in sorted(load_file(folder / "model.safetensors").items()):
        weight = stored.astype("float32")
        # llama.cpp rotates neighbouring rows, and the stored model each head's halves.
        if heads := rotated.get(name.split(".")[-2]):
            halves = weight.reshape(heads, 2, -1, weight.shape[1])
            weight = halves.swapaxes(1, 2).reshape(weight.shape)
        kind = KINDS.F32 if weight.ndim == 1 else KINDS.Q8_0
        own_name = names.get_name(name, try_suffixes=(".weight",))
        out.add_tensor(own_name, gguf.quantize(weight, kind), raw_dtype=kind)


def main() -> None:
    model, path = sys.argv[1:]
    folder = Path(
        snapshot_download(
            model,
            allow_patterns=["*.json", "model.safetensors"],
            ignore_patterns=["*/*"],
        )
    )
    config = json.loads((folder / "config.json").read_text("utf-8"))
    out = gguf.GGUFWriter(path, "llama")
    add_shape(out, config)
    add_tokenizer(out, folder)
    add_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main()
