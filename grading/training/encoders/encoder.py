"""A sentence encoder: texts in, unit vectors out."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sentence_transformers.sentence_transformer.modules import Normalize
from torch import Tensor

from grading.training.device import Device, best_device, to_device
from grading.training.encoders import embedding_store, study_memo
from grading.training.encoders.backbone import Backbone
from grading.training.encoders.batching import Tokens, batches_by_length, lay_out
from grading.training.encoders.bert_layers import for_embedding, unpadded_states
from grading.training.encoders.pretrained import load_sentence_encoder, loading, placed_on, quiet
from grading.training.memory import sized_to, with_smaller_batches

_BATCH_TOKENS = 2048
_ABOUT_THE_FILES = {"_name_or_path", "architectures", "transformers_version"}
"""These entries of a network's configuration change when it is saved, and bear on no embedding."""
_E5 = re.compile(r"\be5-(small|base|large)(?!-instruct)", re.IGNORECASE)
_E5_PROMPT = "query: "
"""The E5 models' cards ask for this before both texts of a comparison, but their files do not say so."""


class Encoder(Backbone):
    def __init__(self, model: Any) -> None:
        """`model` is a SentenceTransformer. Its prompt, pooling and later layers all apply."""
        super().__init__(model.transformers_model, model.tokenizer)
        self.model = model
        self.origin: str | None = None
        """Set only while the weights are those of this folder, so that a study's runs can share their work."""
        self.prompt = model.prompts.get(model.default_prompt_name) or ""
        self._prompt_features = {}
        if self.prompt:
            self._prompt_features["prompt_length"] = model.preprocess([""], prompt=self.prompt)[
                "prompt_length"
            ]
        self._pooling = list(model)[1:]
        if isinstance(self._pooling[-1], Normalize):
            self._pooling.pop()  # `_pool` ends with that step for every model.

    @classmethod
    def load(cls, folder: Path, device: Device | None = None) -> Self:
        """Load onto the best device, unless another is named."""
        device = device or best_device()
        with loading("encoder", folder, "sentence-transformers or transformers"):
            model = load_sentence_encoder(folder)
            _settle_prompt(model, folder)
            encoder = cls(model)
        placed_on(device, model)
        return encoder

    def save(self, folder: Path) -> None:
        with quiet():
            self.model.save(str(folder), create_model_card=False)

    @contextmanager
    def learning(self, *, dropout: bool) -> Iterator[None]:
        """Change the weights only inside this, or texts would get the embeddings that the old weights gave."""
        self.model.train(dropout)
        try:
            yield
        finally:
            self.model.eval()
            self.origin = None
            for made_from_weights in ("_identity", "_fixed_layers"):
                vars(self).pop(made_from_weights, None)

    def forward(self, sequences: Sequence[Tokens], *, pack: bool = True) -> Tensor:
        """Return one float32 unit vector for each sequence, with gradients."""
        layout = lay_out(sequences, pad_id=self.pad_id, pack=pack and self.packs)
        token_ids, owners = self._tensor(layout.token_ids), self._tensor(layout.owners)
        if self.packs:
            output = self.network(
                input_ids=token_ids,
                attention_mask=owners[:, None, :, None] == owners[:, None, None, :],
                position_ids=self._tensor(layout.positions + self.first_position),
                token_type_ids=torch.zeros_like(token_ids),
            )
        else:
            output = self.network(input_ids=token_ids, attention_mask=self.attention_mask(owners >= 0))
        # A lookup, because the gradient of plain indexing is added up in no fixed order.
        states = output.last_hidden_state.flatten(0, 1).float()
        tokens = torch.nn.functional.embedding(self._tensor(layout.cells), states)
        return self._pool(tokens, self._tensor(layout.present))

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.embed([reading.tokens for reading in self.read(texts)])

    def embed(self, sequences: Sequence[Tokens]) -> np.ndarray:
        """Embedding is always in float32: in 16 bits a response's score could depend on the rest of its batch."""
        if sequences and self.origin and (memo := study_memo.memo()):
            return np.stack(memo.get(("embeddings", self.origin), sequences, self._stored_or_new))
        return self._stored_or_new(sequences)

    def _stored_or_new(self, sequences: Sequence[Tokens]) -> np.ndarray:
        if sequences and embedding_store.is_in_use():
            return embedding_store.get(self._identity, sequences, self._embed)
        return self._embed(sequences)

    @cached_property
    def _identity(self) -> bytes:
        """A digest of all that an embedding depends on but its tokens. A model's saved copy has the same."""
        config = self.network.config.to_dict()
        layers = [
            {name: config[name] for name in config.keys() - _ABOUT_THE_FILES},
            *([type(layer).__name__, layer.get_config_dict()] for layer in self._pooling),
        ]
        described = [layers, self._prompt_features, self.device.type]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
        for weight in self.model.state_dict().values():
            digest.update(weight.cpu().contiguous().numpy())
        return digest.digest()

    def _embed(self, sequences: Sequence[Tokens]) -> np.ndarray:
        embeddings = np.empty((len(sequences), self.model.get_embedding_dimension()), dtype=np.float32)

        @torch.inference_mode()
        def attempt(max_tokens: int) -> None:
            for batch in batches_by_length(sequences, max_tokens, padded=self._pads):
                embeddings[batch] = self.encode([sequences[index] for index in batch]).cpu().numpy()

        with_smaller_batches(attempt, sized_to(self.device, _BATCH_TOKENS))
        return embeddings

    @property
    def _pads(self) -> bool:
        """A GPU gains more from few large calls than it loses on a little padding."""
        return not self.packs or self.device.type != "cpu"

    def encode(self, sequences: Sequence[Tokens]) -> Tensor:
        """This is `forward` for scoring."""
        if self._pads:
            return self.forward(sequences, pack=False)
        runs = unpadded_states(self, self._fixed_layers, sequences)
        return torch.cat([self._pool(run, run.new_ones(run.shape[:2], dtype=torch.bool)) for run in runs])

    @cached_property
    def _fixed_layers(self) -> list[Any]:
        return [for_embedding(layer) for layer in self.network.encoder.layer]

    def _pool(self, tokens: Tensor, present: Tensor) -> Tensor:
        features = {"token_embeddings": tokens, "attention_mask": present, **self._prompt_features}
        for layer in self._pooling:
            features = layer(features)
        return torch.nn.functional.normalize(features["sentence_embedding"].float(), dim=1)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return to_device(array, self.device)


def _settle_prompt(model: Any, folder: Path) -> None:
    """Make the prompt for comparing two like texts the model's default, so that a saved copy keeps it.

    A model with prompts for both queries and documents has never seen a text without one.
    """
    if model.default_prompt_name:
        return
    # In the hub's cache, the model's name is two folders up.
    name = folder.parents[1].name if folder.parent.name == "snapshots" else folder.name
    if _E5.search(name) and not model.prompts.get("query"):
        model.prompts["query"] = model.prompts["document"] = _E5_PROMPT
    if model.prompts.get("query") and any(model.prompts.get(name) for name in ("document", "passage")):
        model.default_prompt_name = "query"
