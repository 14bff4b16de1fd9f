"""A transformer with its tokenizer: what sentence encoders and classifiers have in common."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from grading.training.encoders.batching import Reading

PACKABLE = frozenset({"bert", "roberta", "xlm-roberta"})
"""Architectures whose tokens meet only through the attention mask, and whose positions can be restarted."""
_TAKES_BIAS = PACKABLE | {"albert", "camembert", "distilbert", "electra", "mpnet"}
"""Architectures that add a mask of four dimensions to their attention scores as it is."""
_TEXTS_AT_ONCE = 1024


class Backbone:
    prompt = ""
    """What the model expects before each text."""

    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.network = network
        self.tokenizer = tokenizer
        self.pad_id: int = tokenizer.pad_token_id or 0
        self._unknown = tokenizer.unk_token_id
        self.packs = can_pack(network.config)
        self.takes_bias = network.config.model_type in _TAKES_BIAS and not getattr(
            network.config, "is_decoder", False
        )
        # RoBERTa and MPNet number their positions from just after the padding token's id.
        padding = getattr(getattr(network, "embeddings", None), "padding_idx", None)
        self.first_position = 0 if padding is None else padding + 1
        positions = getattr(network.config, "max_position_embeddings", 512) - self.first_position
        self.max_length: int = min(tokenizer.model_max_length, positions)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def attention_mask(self, present: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        """Mask the padding. transformers waits for a GPU to read a mask of two dimensions, but not one of four."""
        if not self.takes_bias:
            return present.long()
        return torch.where(present, 0.0 if bias is None else bias, -torch.inf)[:, None, None, :]

    def tokenise(self, *parts: Sequence[str], **options: Any) -> Iterator[Any]:
        """Yield the tokenizer's record of each text, or pair of texts. These are bulky, so few exist at once."""
        for start in range(0, len(parts[0]), _TEXTS_AT_ONCE):
            some = (list(part[start : start + _TEXTS_AT_ONCE]) for part in parts)
            # A response may spell out "[SEP]" or "</s>": that is text, not a control token.
            yield from self.tokenizer(*some, split_special_tokens=True, **options).encodings

    def read(self, texts: Sequence[str]) -> list[Reading]:
        texts = [self.prompt + text for text in texts]
        encodings = self.tokenise(texts, truncation=True, max_length=self.max_length)
        return [
            Reading(tuple(encoding.ids), bool(encoding.overflowing), self._unread(text, encoding))
            for text, encoding in zip(texts, encodings, strict=True)
        ]

    def _unread(self, text: str, encoding: Any) -> tuple[str, ...]:
        spans = zip(encoding.ids, encoding.offsets, strict=True)
        pieces = [text[start:end] for token, (start, end) in spans if token == self._unknown]
        # Stripping accents also takes the stroke out of ≠, which leaves its opposite.
        if not text.isascii() and (cleaner := self.tokenizer.backend_tokenizer.normalizer):
            symbols = (character for character in text if unicodedata.category(character) == "Sm")
            pieces += [symbol for symbol in symbols if cleaner.normalize_str(symbol) != symbol]
        return tuple(pieces)


def can_pack(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in PACKABLE and absolute and not getattr(config, "is_decoder", False)
