"""Fine-tunes the conduct model: an encoder that reads a few lines together and labels each word."""

import json
import math
import random
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from teamlens.classifiers.conduct import LABELS, pack
from teamlens.course.progress import Progress
from teamlens.training.conduct_lessons import Stretch
from teamlens.training.finetune import BFLOAT16, batches_by_length

_FROZEN_LAYERS = 3
_POSITIVE_WEIGHT = 2.0
_SMOOTHING = 0.005
_READOUT_RATE = 30
"""As a multiple of the encoder's learning rate."""
_MASKED = 0.06
"""The share of tokens that are hidden in training, so that no one word carries a label."""


class ConductNetwork(torch.nn.Module):
    """`base` names a BERT-like encoder. A line's odds are the mean of its tokens'."""

    def __init__(self, base: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.tokenizer: Any = AutoTokenizer.from_pretrained(base).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # On a CPU, plain attention learns twice as fast as the fused kind, and its exported graph has fewer steps.
        self.encoder = AutoModel.from_pretrained(base, add_pooling_layer=False, attn_implementation="eager")
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        self.readout = torch.nn.Linear(self.encoder.config.hidden_size, len(LABELS))
        torch.nn.init.constant_(self.readout.bias, -3.0)
        # Dropout stays off: on a CPU it takes a quarter of the time, and the lessons are varied instead.
        self.eval()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        return self.readout(self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state)

    def fit(self, stretches: Sequence[Stretch], rates: tuple[float, float], progress: Progress) -> None:
        """Make one pass, with the learning rate moving from the first of `rates` to the second."""
        packed = [pack(self.tokenizer, [line[:2] for line in stretch]) for stretch in stretches]
        batches = list(batches_by_length([ids for ids, _ in packed]))
        random.Random(0).shuffle(batches)
        tuned = [parameter for parameter in self.encoder.parameters() if parameter.requires_grad]
        groups = [{"params": tuned, "lr": 1}, {"params": self.readout.parameters(), "lr": _READOUT_RATE}]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min(1, (step + 1) / 15) * float(np.interp(step, (0, len(batches)), rates))
        )
        progress.stage("Fine-tuning the conduct model", len(batches))
        for rows in batches:
            lines = [line for row in rows for line in stretches[row]]
            targets = torch.tensor(np.array([line.targets for line in lines])) * (1 - _SMOOTHING)
            weights = torch.tensor(np.array([line.weights for line in lines]))
            logits = self.line_logits([packed[row] for row in rows], masked=_MASKED)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                logits, targets, weights, reduction="sum", pos_weight=torch.tensor(_POSITIVE_WEIGHT)
            )
            (loss / 32).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 2.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.advance()

    def drop_unused_tokens(self) -> None:
        """Remove from the vocabulary what English without punctuation never holds, which saves a megabyte."""
        saved = json.loads(self.tokenizer.to_str())
        tokens = sorted(saved["model"]["vocab"].items(), key=itemgetter(1))
        # Special tokens are named by their ids, which must stay.
        special = max(token["id"] for token in saved["added_tokens"])
        kept = [(token, row) for token, row in tokens if row <= special or (token.isascii() and "[unused" not in token)]
        saved["model"]["vocab"] = {token: number for number, (token, _) in enumerate(kept)}
        self.tokenizer = Tokenizer.from_str(json.dumps(saved))
        vectors = self.encoder.get_input_embeddings().weight[[row for _, row in kept]]
        self.encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(vectors))

    def predict_logits(self, windows: Sequence[tuple[Stretch, int]]) -> np.ndarray:
        """Give the logits of one line of each stretch, which the number beside it picks."""
        packed = []
        for stretch, at in windows:
            ids, spans = pack(self.tokenizer, [line[:2] for line in stretch])
            packed.append((ids, [spans[at]]))
        logits = np.empty((len(packed), len(LABELS)), "float32")
        with torch.no_grad():
            for rows in batches_by_length([ids for ids, _ in packed]):
                logits[rows] = self.line_logits([packed[row] for row in rows]).numpy()
        return logits

    def line_logits(self, packed: Sequence[tuple[list[int], list[slice]]], masked: float = 0) -> torch.Tensor:
        """Give one row of logits for each line of each packed stretch."""
        pad = self.encoder.config.pad_token_id
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in packed], True, pad)
        special = torch.isin(ids, torch.tensor(list(self.tokenizer.get_added_tokens_decoder())))
        ids = ids.masked_fill((torch.rand(ids.shape) < masked) & ~special, self.tokenizer.token_to_id("[MASK]"))
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            logits = self(ids, (ids != pad).long()).float()
        lines = [tokens[span] for tokens, (_, spans) in zip(logits, packed, strict=True) for span in spans]
        return torch.stack([line.logsumexp(dim=0) - math.log(len(line)) for line in lines])
