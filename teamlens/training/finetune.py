"""Fine-tunes one sentence encoder on every task at once. Each line teaches only the labels that it has."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer

from teamlens.classifiers.encoder import normalise
from teamlens.course.progress import Progress

_MAX_TOKENS = 64
_BATCH_TOKENS = 768
# bfloat16 is nearly three times as fast where the CPU has it, and far slower where it does not.
BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class MultiTaskEncoder(torch.nn.Module):
    """A mean-pooled sentence encoder with one logit per label, here called a cue."""

    def __init__(self, base: str, cues: Sequence[str], frozen_layers: int = 0) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.cues = list(cues)
        self.sentence = SentenceTransformer(base, device="cpu")
        self.readout = torch.nn.Linear(self.transformer.config.hidden_size, len(self.cues))
        torch.nn.init.constant_(self.readout.bias, -3.0)
        # Words that training never meets keep their place among those that it does.
        self.transformer.embeddings.requires_grad_(False)
        if frozen_layers:
            self.transformer.encoder.requires_grad_(False)
            self.transformer.encoder.layer[frozen_layers:].requires_grad_(True)

    @property
    def transformer(self) -> Any:
        return self.sentence[0].auto_model

    def forward(self, tokens: Sequence[list[int]]) -> torch.Tensor:
        width, pad = max(map(len, tokens)), self.sentence.tokenizer.pad_token_id
        ids = torch.tensor([line + [pad] * (width - len(line)) for line in tokens])
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            features = self.sentence[0]({"input_ids": ids, "attention_mask": (ids != pad).long()})
        return self.readout(self.sentence[1](features)["sentence_embedding"].float())

    def fit(
        self, texts: Sequence[str], targets: pd.DataFrame, weights: pd.DataFrame, rate: float, progress: Progress
    ) -> None:
        """Make one pass over the lines. `targets` are probabilities by cue; a weight of 0 means not labelled."""
        tokens = self._tokenize(texts)
        wanted, weight = (torch.tensor(table[self.cues].fillna(0).to_numpy("float32")) for table in (targets, weights))
        batches = list(batches_by_length(tokens))
        random.Random(0).shuffle(batches)
        tuned = [parameter for parameter in self.sentence.parameters() if parameter.requires_grad]
        groups = [{"params": tuned}, {"params": self.readout.parameters(), "lr": 2e-3}]
        optimiser = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (0.05 * len(batches)), 1 - step / len(batches))
        )
        self.train()
        progress.stage("Fine-tuning", len(batches))
        for rows in batches:
            logits = self([tokens[row] for row in rows])
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                logits, wanted[rows], weight[rows], reduction="sum"
            )
            (loss / 64).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 5.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.advance()

    def predict_proba(self, texts: Sequence[str]) -> pd.DataFrame:
        tokens = self._tokenize(texts)
        result = np.zeros((len(tokens), len(self.cues)), "float32")
        self.eval()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            for rows in batches_by_length(tokens):
                result[rows] = self([tokens[row] for row in rows]).float().sigmoid().numpy()
        return pd.DataFrame(result, columns=self.cues)

    def save(self, path: Path) -> None:
        save_file(self.state_dict(), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)

    def restore(self, path: Path) -> None:
        self.load_state_dict(load_file(path))

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        tokenizer = self.sentence.tokenizer
        lines = [normalise(text).replace("[mask]", tokenizer.mask_token) for text in texts]
        return tokenizer(lines, truncation=True, max_length=_MAX_TOKENS)["input_ids"]


def batches_by_length(tokens: Sequence[list[int]]) -> Iterator[list[int]]:
    """Yield batches of rows of about the same length, so that little work goes on padding."""
    order = np.lexsort((np.random.default_rng(0).random(len(tokens)), np.array([len(line) for line in tokens])))
    batch: list[int] = []
    for row in order.tolist():
        batch.append(row)
        if len(batch) * len(tokens[row]) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch
