"""A sentence encoder: texts in, unit vectors out."""

import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from grading.errors import UserError
from grading.training import shared
from grading.training.batching import Reading, Tokens, batches_by_length, lay_out
from grading.training.device import Device, best_device, seeded
from grading.training.sentence_config import SentenceConfig
from grading.training.unpadded import last_states

PACKABLE = frozenset({"bert", "roberta", "xlm-roberta"})
"""Architectures whose tokens meet only through the attention mask, and whose positions can be restarted."""
_BATCH_TOKENS = 2048
_TEXTS_AT_ONCE = 1024


class MissingHeadError(ValueError):
    """The folder holds an encoder, but not the head that was asked for on top of it."""


class Encoder:
    def __init__(self, network: Any, tokenizer: Any, config: SentenceConfig) -> None:
        self.network = network
        self.tokenizer = tokenizer
        self._unknown = tokenizer.unk_token_id
        self.pooling = config.pooling
        self.origin: str | None = None
        """Set only while the weights are those of this folder, so that a study's runs can share their work."""
        self.packs = _can_pack(network.config)
        # RoBERTa and MPNet number their positions from just after the padding token's id.
        self.first_position = getattr(getattr(network, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(network.config, "max_position_embeddings", 512) - self.first_position
        self.max_length = min(config.max_length or tokenizer.model_max_length, positions)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From safetensors on disk, running none of the folder's code, onto the best device."""
        with loading("encoder", folder, "sentence-transformers or transformers"):
            network, tokenizer = load_parts(folder)
            return cls(network.to(best_device().kind).eval(), tokenizer, SentenceConfig.read(folder))

    def save(self, folder: Path) -> None:
        with quiet():
            self.network.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        SentenceConfig(self.pooling, self.max_length).write(folder, self.network.config.hidden_size)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def tokenise(self, *parts: Sequence[str], **options: Any) -> Iterator[Any]:
        """The tokenizer's record of each text, or pair of texts. These are bulky, so few exist at once."""
        for start in range(0, len(parts[0]), _TEXTS_AT_ONCE):
            some = (list(part[start : start + _TEXTS_AT_ONCE]) for part in parts)
            # A response may spell out "[SEP]" or "</s>": that is text, not a control token.
            yield from self.tokenizer(*some, split_special_tokens=True, **options).encodings

    def read(self, texts: Sequence[str]) -> list[Reading]:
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

    def forward(self, sequences: Sequence[Tokens], *, pack: bool = True) -> torch.Tensor:
        """One float32 unit vector a sequence, with gradients."""
        pack = pack and self.packs
        layout = lay_out(sequences, pad_id=self.tokenizer.pad_token_id or 0, pack=pack)
        token_ids, owners = self._tensor(layout.token_ids), self._tensor(layout.owners)
        if pack:
            output = self.network(
                input_ids=token_ids,
                attention_mask=owners[:, None, :, None] == owners[:, None, None, :],
                position_ids=self._tensor(layout.positions) + self.first_position,
                token_type_ids=torch.zeros_like(token_ids),
            )
        else:
            output = self.network(input_ids=token_ids, attention_mask=(owners >= 0).long())
        # A lookup, because the gradient of plain indexing is added up in no fixed order.
        states = output.last_hidden_state.flatten(0, 1).float()
        tokens = torch.nn.functional.embedding(self._tensor(layout.cells), states)
        return torch.nn.functional.normalize(self._pool(tokens, self._tensor(layout.present)), dim=1)

    def embed(self, sequences: Sequence[Tokens]) -> np.ndarray:
        """Always in float32: in bfloat16 a response's score could depend on the rest of its batch."""
        if sequences and self.origin and (memo := shared.memo()):
            return np.stack(memo.get(("embeddings", self.origin), sequences, self._embed))
        return self._embed(sequences)

    def _embed(self, sequences: Sequence[Tokens]) -> np.ndarray:
        embeddings = np.empty((len(sequences), self.network.config.hidden_size), dtype=np.float32)
        encode = self._unpadded if self.packs else self.forward
        with torch.inference_mode():
            for batch in batches_by_length(sequences, _BATCH_TOKENS):
                embeddings[batch] = encode([sequences[index] for index in batch]).cpu().numpy()
        return embeddings

    def _unpadded(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        runs = last_states(self.network, sequences, self.first_position)
        pooled = [self._pool(run, run.new_ones(run.shape[:2], dtype=torch.bool)) for run in runs]
        return torch.nn.functional.normalize(torch.cat(pooled), dim=1)

    def _pool(self, tokens: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        if self.pooling == "cls":
            return tokens[:, 0]
        if self.pooling == "max":
            return tokens.masked_fill(~present[..., None], -torch.inf).amax(dim=1)
        return (tokens * present[..., None]).sum(dim=1) / present.sum(dim=1, keepdim=True)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def _can_pack(config: Any) -> bool:
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in PACKABLE and absolute and not getattr(config, "is_decoder", False)


@contextmanager
def loading(what: str, folder: Path, libraries: str) -> Iterator[None]:
    """Turn whatever a damaged folder raises inside into a UserError."""
    try:
        # Loading draws random numbers for any head that the folder lacks.
        with quiet(), seeded(0, Device("cpu")):
            yield
    except UserError:
        raise
    except Exception as error:  # The tokenizers library raises nothing narrower.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise UserError(
            f"The {what} in {folder} cannot be used: {cause}. It must be a {libraries} folder "
            "with config.json, model.safetensors and its tokenizer."
        ) from error


def load_parts(folder: Path, auto_class: Any = AutoModel) -> tuple[Any, Any]:
    """The network and its tokenizer. Call it inside `loading`."""
    if not (folder / "config.json").is_file():
        raise ValueError("it has no config.json")
    config = AutoConfig.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ValueError("it is a model for writing text, not an encoder")
    network, report = auto_class.from_pretrained(
        folder,
        config=config,
        dtype=torch.float32,
        attn_implementation="sdpa" if _can_pack(config) else "eager",
        use_safetensors=True,
        local_files_only=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    # Either gap would otherwise be filled in silence: with random weights, or an empty vocabulary.
    missing = [name for name in report["missing_keys"] if not name.startswith("pooler.")]
    has_head = network.base_model is not network
    if has_head and any(not name.startswith(f"{network.base_model_prefix}.") for name in missing):
        raise MissingHeadError
    if missing:
        raise ValueError("some of its weights are missing")
    tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("its tokenizer.json is missing")
    if len(tokenizer) > network.get_input_embeddings().num_embeddings:
        raise ValueError("its tokenizer belongs to another model")
    return network, tokenizer


@contextmanager
def quiet() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
