"""The minutes network in torch, its training and its export."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from torch.optim import swa_utils

from teamlens.classifiers.minutes.inputs import HEADS, PLACE, place_features
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.course.progress import Progress
from teamlens.training.minutes.examples import Example
from teamlens.training.torch_onnx import to_onnx

_SENTENCE, _WIDTH, _WORDS = 384, 96, 96
_COMMON = 3200
"""Word pieces are numbered from the commonest, and up to here they are mostly grammar."""
_ALONE = dict.fromkeys(("task", "decision", "idea", "done", "in_progress", "not_done", "left_loose"), 0.4)
"""How much a remark's own words decide. Its context alone could make any line of a round of updates a report."""
_WINDOW, _WINDOWS = 64, 12
_PASSES = {"written": 1.6, "exchanges": 1.6, "ami": 1.0, "icsi": 0.7}
"""How often a corpus's lines are drawn, beside AMI's. The other corpora have 0.6."""


class MinutesNetwork(nn.Module):
    """Convolutions over a remark's words, then over the 15 remarks on either side of it."""

    def __init__(self, vector_width: int, features: int) -> None:
        super().__init__()
        self.words = nn.Sequential(
            nn.Dropout(0.15),
            nn.Conv1d(vector_width, _WORDS, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(_WORDS, _WORDS, 3, padding=1),
            nn.ReLU(),
        )
        self.sentence = nn.Sequential(nn.LayerNorm(_SENTENCE), nn.Dropout(0.3), nn.Linear(_SENTENCE, 48))
        self.join = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(_WORDS + 48 + features - _SENTENCE, _WIDTH), nn.GELU(), nn.LayerNorm(_WIDTH)
        )
        self.context = nn.ModuleList(
            nn.Sequential(nn.Dropout(0.2), nn.Conv1d(_WIDTH, _WIDTH, 3, padding=step, dilation=step), nn.GELU())
            for step in (1, 2, 4, 8)
        )
        self.heads = nn.Sequential(nn.Dropout(0.15), nn.Linear(2 * _WIDTH, len(HEADS)))
        self.alone_heads = nn.Sequential(nn.Dropout(0.15), nn.Linear(_WIDTH, len(HEADS)))
        for heads in (self.heads, self.alone_heads):
            nn.init.constant_(heads[1].bias, -3)
        self.alone_share = torch.tensor([_ALONE.get(head, 0.0) for head in HEADS])

    def forward(self, vectors: torch.Tensor, remark: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        """Give (remarks, heads) logits, from (pieces, width) vectors, each piece's remark, and `features`."""
        alone, among = self.both_ways(vectors, remark, features)
        return among + self.alone_share * (alone - among)

    def both_ways(self, vectors: torch.Tensor, remark: torch.Tensor, features: torch.Tensor) -> list[torch.Tensor]:
        """Give the logits from each remark alone, and from it among its neighbours. Both are trained."""
        pieces = self.words(vectors.T[None])[0].T
        owners = remark[:, None].expand_as(pieces)
        pooled = torch.zeros_like(features[:, :_WORDS]).scatter_reduce(0, owners, pieces, "amax")
        alone = self.join(torch.cat([pooled, self.sentence(features[:, :_SENTENCE]), features[:, _SENTENCE:]], 1))
        among = alone.T[None]
        for layer in self.context:
            among = among + layer(among)
        return [self.alone_heads(alone), self.heads(torch.cat([alone, among[0].T], 1))]


class Committee(nn.Module):
    """Several networks that were trained alike. Their mean is steadier than any one of them."""

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, vectors: torch.Tensor, remark: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
        return torch.stack([member(vectors, remark, features) for member in self.members]).mean(0)


def fit_network(
    examples: Sequence[Example], vectors: WordVectors, steps: int, progress: Progress, seed: int
) -> nn.Module:
    """Train on windows of meetings laid end to end, and return the running average of the weights."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = MinutesNetwork(vectors.table.shape[1], examples[0].inputs.features.shape[1])
    averaged = swa_utils.AveragedModel(network, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(0.995))
    optimiser = torch.optim.AdamW(network.parameters(), 3e-3, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps, pct_start=0.1)
    windows = [(example, first) for example in examples for first in _starts(len(example.targets))]
    chances = np.array([_chance(example, first) for example, first in windows])
    for _ in range(steps):
        drawn = [windows[at] for at in rng.choice(len(windows), _WINDOWS, p=chances / chances.sum())]
        parts = [(example, slice(first, first + _WINDOW)) for example, first in drawn]
        tokens = [pieces for example, rows in parts for pieces in example.inputs.tokens[rows]]
        stream, remark = vectors.stream(tokens)
        # With its rarer words swapped about, a remark can be known only by how it is put, and not learnt by heart.
        rare = np.flatnonzero(np.concatenate(tokens) > _COMMON)
        swapped = rare[rng.random(len(rare)) < 0.18]
        stream[swapped] = stream[rng.choice(rare, len(swapped))]
        stream[rng.random(len(stream)) < 0.08] = 0
        features = torch.from_numpy(np.vstack([_features(example, rows, rng) for example, rows in parts]))
        features[:, :_SENTENCE] += 0.4 * features[:, :_SENTENCE].std() * torch.randn(len(features), _SENTENCE)
        targets = torch.from_numpy(np.vstack([example.targets[rows] for example, rows in parts]))
        weights = torch.from_numpy(np.vstack([example.weights[rows] for example, rows in parts]))
        logits = torch.stack(network.both_ways(torch.from_numpy(stream), torch.from_numpy(remark), features))
        losses = nn.functional.binary_cross_entropy_with_logits(logits, targets.expand_as(logits), reduction="none")
        loss = (losses * weights).sum() / len(targets)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        averaged.update_parameters(network)
        progress.advance()
    return averaged.module.eval()


def _starts(remarks: int) -> range:
    """Return where a meeting's windows start. They overlap by half."""
    return range(0, remarks - _WINDOW // 4, _WINDOW // 2) if remarks > _WINDOW else range(1)


def _features(example: Example, rows: slice, rng: np.random.Generator) -> np.ndarray:
    """Take a window's features. Written meetings are all short, so they are placed as if within longer ones."""
    features = example.inputs.features[rows].astype(np.float32)
    if example.corpus in ("written", "exchanges"):
        before, after = (int(rng.choice([0, 0, 15, 40, 100, 400])) for _ in range(2))
        features[:, PLACE] = place_features(before + np.arange(len(features)), before + len(features) + after)
    return features


def _chance(example: Example, first: int) -> float:
    """Draw a window more often if it holds an entry of the minutes."""
    has_entry = example.targets[first : first + _WINDOW, :3].any()
    return _PASSES.get(example.corpus, 0.6) * (1 if has_entry or example.corpus not in ("ami", "icsi") else 0.5)


def export_network(network: nn.Module, example: Example, vectors: WordVectors, path: Path) -> None:
    """Write the network as ONNX, for meetings of any length."""
    given = (*vectors.stream(example.inputs.tokens), example.inputs.features.astype(np.float32))
    inputs = dict(zip(("vectors", "remark", "features"), map(torch.from_numpy, given), strict=True))
    onnx.save(to_onnx(network, inputs, [{0: "pieces"}, {0: "pieces"}, {0: "remarks"}]), path)
