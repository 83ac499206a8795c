"""A model too large to ship, which learns rudeness from people's labels and then labels more comments.

People called only a hundred of the training comments rude, which is enough for it and too few for the conduct model.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import AutoModel, AutoTokenizer

from teamlens.course.progress import Progress
from teamlens.training.finetune import BFLOAT16, batches_by_length

TEACHER = "FacebookAI/roberta-base"
_FROZEN_LAYERS, _MOST_TOKENS = 5, 80
_PASSES, _RATE, _READOUT_RATE = 2, 5e-5, 1e-3
_POSITIVE_WEIGHTS = {"rude": 3.0, "unfit": 1.0}
"""For a GitHub comment, `unfit` means uncivil in any way."""


class RudenessTeacher(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.tokenizer: Any = AutoTokenizer.from_pretrained(TEACHER)
        self.encoder = AutoModel.from_pretrained(TEACHER, add_pooling_layer=False, attn_implementation="eager")
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        self.readout = torch.nn.Linear(self.encoder.config.hidden_size, len(_POSITIVE_WEIGHTS))
        self.eval()

    def forward(self, tokens: Sequence[list[int]]) -> torch.Tensor:
        pad = self.encoder.config.pad_token_id
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(line) for line in tokens], True, pad)
        mask = ids != pad
        with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
            states = self.encoder(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return self.readout((states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    def fit(self, comments: pd.DataFrame, progress: Progress) -> "RudenessTeacher":
        tokens, targets = self._tokens(comments["text"]), comments[list(_POSITIVE_WEIGHTS)].to_numpy("float32")
        batches, positive = list(batches_by_length(tokens)), torch.tensor(list(_POSITIVE_WEIGHTS.values()))
        order = np.concatenate([np.random.default_rng(seed).permutation(len(batches)) for seed in range(_PASSES)])
        tuned = [parameter for parameter in self.encoder.parameters() if parameter.requires_grad]
        groups = [{"params": tuned, "lr": _RATE}, {"params": self.readout.parameters(), "lr": _READOUT_RATE}]
        optimiser = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / 15, 1 - step / len(order))
        )
        progress.stage("Fine-tuning the teacher of rudeness", len(order))
        for rows in (batches[number] for number in order):
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                self([tokens[row] for row in rows]), torch.tensor(targets[rows]), reduction="sum", pos_weight=positive
            )
            (loss / 16).backward()
            torch.nn.utils.clip_grad_norm_(tuned, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            progress.advance()
        return self

    def predict_proba(self, texts: pd.Series) -> np.ndarray:
        """Give the chance that each text is rude."""
        tokens, chances = self._tokens(texts), np.empty(len(texts))
        with torch.no_grad():
            for rows in batches_by_length(tokens):
                chances[rows] = self([tokens[row] for row in rows])[:, 0].sigmoid().numpy()
        return chances

    def _tokens(self, texts: pd.Series) -> list[list[int]]:
        return self.tokenizer(texts.tolist(), truncation=True, max_length=_MOST_TOKENS)["input_ids"]
