"""A Whisper model in the hub's format, rewritten for CTranslate2 with 8-bit weights. Needs no torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open


def convert(source: Path, target: Path) -> None:
    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(*(config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in _SIZES))
    with safe_open(source / "model.safetensors", "numpy") as file:
        _Weights(file).fill(spec)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


_SIZES = ("layers", "attention_heads")


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    # Older tokenizers leave out the timestamps, which come last, one for every 20 ms.
    return tokens + [f"<|{step / 50:.2f}|>" for step in range(size - len(tokens))]


class _Weights:
    def __init__(self, file: Any) -> None:
        self._file = file

    def fill(self, spec: WhisperSpec) -> None:
        for name in ("conv1", "conv2"):
            self._linear(getattr(spec.encoder, name), f"encoder.{name}")
        for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            half.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                at = f"{name}.layers.{number}"
                self._attention(layer.self_attention, f"{at}.self_attn", ["q k v", "out"])
                if name == "decoder":
                    self._attention(layer.attention, f"{at}.encoder_attn", ["q", "k v", "out"])
                self._linear(layer.ffn.linear_0, f"{at}.fc1")
                self._linear(layer.ffn.linear_1, f"{at}.fc2")
                self._norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = self._get("decoder.embed_tokens.weight")

    def _get(self, name: str) -> np.ndarray:
        return self._file.get_tensor(f"model.{name}").astype(np.float32, copy=False)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _linear(self, spec: Any, *names: str) -> None:
        """Join several projections of one input into one. Whisper's keys have no bias."""
        weights = [self._get(f"{name}.weight") for name in names]
        spec.weight = np.concatenate(weights)
        none = np.zeros(len(weights[0]), np.float32)
        spec.bias = np.concatenate([none if name.endswith("k_proj") else self._get(f"{name}.bias") for name in names])

    def _attention(self, spec: Any, name: str, groups: list[str]) -> None:
        self._norm(spec.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(spec.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group.split()))
