"""The teacher: a pretrained encoder, fine-tuned to label spans of its pieces.

Each head gives a piece two rows of scores, as the first and as the last piece of a word. A word's
scores are the sum of the two, so one pass over a text serves any way of cutting it into words.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from transformers import AutoModel

N_LAYERS = 8  # of 12: a third less work
LEARNING_RATE, HEAD_LEARNING_RATE, WARM_UP_SHARE = 8e-5, 1e-3, 0.06
TRAINING_PIECES, LABELLING_PIECES = 768, 2048  # in a batch


class Example(NamedTuple):
    """A sentence's piece ids, and for each head rows of (first piece, last piece, label).

    A head named "upos:pud" holds one treebank's departures from the head "upos".
    """

    pieces: list[int]
    targets: dict[str, list[tuple[int, int, int]]]


class Teacher(torch.nn.Module):
    """`heads` gives each head's number of labels."""

    def __init__(self, encoder_name: str, heads: Mapping[str, int]) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.encoder = AutoModel.from_pretrained(
            encoder_name, num_hidden_layers=N_LAYERS, add_pooling_layer=False
        )
        self.encoder.embeddings.requires_grad_(False)
        # Dropout inside attention would rule out PyTorch's fused kernel.
        for layer in self.encoder.encoder.layer:
            layer.attention.self.dropout.p = 0.0
        size = self.encoder.config.hidden_size
        self.heads = torch.nn.ModuleDict(
            {name: torch.nn.Linear(size, 2 * n_labels) for name, n_labels in heads.items()}
        )

    def _encode(self, sentences: Sequence[list[int]]) -> torch.Tensor:
        padding = self.encoder.config.pad_token_id
        rows = [torch.tensor(pieces) for pieces in sentences]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        return self.encoder(ids, attention_mask=ids != padding).last_hidden_state

    def _score(self, head: str, states: torch.Tensor) -> torch.Tensor:
        names = dict.fromkeys([head, head.partition(":")[0]])
        return sum(self.heads[name](states) for name in names).float().unflatten(-1, (2, -1))

    def _loss(self, batch: Sequence[Example]) -> torch.Tensor:
        states, loss = self._encode([example.pieces for example in batch]), 0
        for head in sorted({head for example in batch for head in example.targets}):
            rows = [
                (number, *target)
                for number, example in enumerate(batch)
                for target in example.targets.get(head, ())
            ]
            if rows:
                number, first, last, label = torch.tensor(rows).T
                scores = self._score(head, states)
                of_words = scores[number, first, 0] + scores[number, last, 1]
                loss += torch.nn.functional.cross_entropy(of_words, label, reduction="sum")
        return loss / TRAINING_PIECES

    def fine_tune(self, examples: list[Example], weights_path: Path) -> None:
        """One pass over `examples`, or else load the weights that an earlier run left."""
        if weights_path.exists():
            self.load_state_dict(torch.load(weights_path))
            return
        shuffler = random.Random(0)
        shuffler.shuffle(examples)
        batches = list(_batches([each.pieces for each in examples], TRAINING_PIECES))
        shuffler.shuffle(batches)
        groups = [
            {"params": self.encoder.encoder.parameters(), "lr": LEARNING_RATE},
            {"params": self.heads.parameters(), "lr": HEAD_LEARNING_RATE},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        n_steps = len(batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (WARM_UP_SHARE * n_steps), 1 - step / n_steps)
        )
        self.train()
        for step, batch in enumerate(batches):
            with torch.autocast("cpu", torch.bfloat16):
                loss = self._loss([examples[index] for index in batch])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 50 == 0:
                print(f"step {step} of {n_steps}: loss {loss.item():.3f}", flush=True)
        unfinished = weights_path.with_suffix(".part")
        torch.save(self.state_dict(), unfinished)
        unfinished.replace(weights_path)

    @torch.inference_mode()
    def scores(self, sentences: Sequence[list[int]], heads: Sequence[str]) -> list[np.ndarray]:
        """For each sentence a (pieces, 2, labels) array, with the heads' labels side by side."""
        self.eval().to(torch.bfloat16)
        found = {}
        for batch in _batches(sentences, LABELLING_PIECES):
            states = self._encode([sentences[index] for index in batch])
            scores = torch.cat([self._score(head, states) for head in heads], -1).half().numpy()
            for index, rows in zip(batch, scores, strict=True):
                found[index] = rows[: len(sentences[index])]
        return [found[index] for index in range(len(sentences))]


def _batches(sentences: Sequence[list[int]], n_pieces: int) -> Iterator[list[int]]:
    """The numbers of sentences of like length, so that little is spent on padding."""
    batch = []
    for index in sorted(range(len(sentences)), key=lambda index: len(sentences[index])):
        if batch and (len(batch) + 1) * len(sentences[index]) > n_pieces:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
