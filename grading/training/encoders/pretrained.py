"""Loading a folder that anyone may have supplied: safetensors only, and no code from it or from the hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import logging

from grading.common.errors import UserError
from grading.training.device import Device, seeded
from grading.training.encoders.backbone import can_pack
from grading.training.memory import is_out_of_memory, lack_of_memory_explained

Network = TypeVar("Network", bound=torch.nn.Module)

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_LAYERS_AFTER_THE_TRANSFORMER = ("Pooling", "Dense", "LayerNorm", "Dropout", "Normalize")
_SIGNS_OF_MODULES = ("sentence_bert_config.json", "config_sentence_transformers.json", "*_Pooling")


class MissingHeadError(ValueError):
    """The folder holds an encoder, but not the head that was asked for on top of it."""


@contextmanager
def loading(what: str, folder: Path, libraries: str) -> Iterator[None]:
    """Turn whatever a damaged folder raises inside into a UserError."""
    with lack_of_memory_explained():
        try:
            # Loading draws random numbers for any head that the folder lacks.
            with quiet(), seeded(0, Device("cpu")):
                yield
        except Exception as error:  # The tokenizers library raises nothing narrower.
            if isinstance(error, UserError) or is_out_of_memory(error):
                raise
            cause = str(error).partition("\n")[0].rstrip(".")
            raise UserError(
                f"The {what} in {folder} cannot be used: {cause}. It must be a {libraries} folder "
                "with config.json, model.safetensors and its tokenizer."
            ) from error


def load_sentence_encoder(folder: Path) -> SentenceTransformer:
    """A plain transformers folder gets mean pooling. Call it inside `loading`."""
    _check_modules(folder)
    options = _network_options(folder)
    model = SentenceTransformer(str(folder), device="cpu", model_kwargs=dict(options), **_LOCAL)
    network: Any = model.transformers_model
    if network.config.is_encoder_decoder and not (folder / "modules.json").exists():
        raise ValueError("it is a model for writing text, not an encoder")
    # sentence-transformers does not say which weights it failed to find. Mapping the file again reads none of them.
    _check_whole(*load_network(folder, type(network)), model.tokenizer)
    return model


def load_with_tokenizer(folder: Path, auto_class: Any) -> tuple[Any, Any]:
    """Call it inside `loading`."""
    network, missing = load_network(folder, auto_class)
    tokenizer = AutoTokenizer.from_pretrained(folder, **_LOCAL)
    _check_whole(network, missing, tokenizer)
    return network, tokenizer


def load_network(folder: Path, network_class: Any, **overrides: Any) -> tuple[Any, set[str]]:
    """Return the network, and the names of the weights that the folder lacks, which are random."""
    options = _network_options(folder) | _LOCAL | overrides
    network, report = network_class.from_pretrained(folder, output_loading_info=True, **options)
    return network, set(report["missing_keys"])


def placed_on(device: Device, network: Network) -> Network:
    """Give the network weights of its own: Windows cannot delete or replace a file that they are mapped from."""
    with lack_of_memory_explained():
        if device.kind == "cpu":
            for tensor in (*network.parameters(), *network.buffers()):
                tensor.data = tensor.data.clone()
        return network.to(device.kind).eval()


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


def _network_options(folder: Path) -> dict[str, Any]:
    if not (folder / "config.json").is_file():
        raise ValueError("it has no config.json")
    config = AutoConfig.from_pretrained(folder, **_LOCAL)
    if getattr(config, "quantization_config", None):
        raise ValueError("its weights are quantised")
    return {
        "dtype": torch.float32,
        # Left open, the folder's own config.json could name an attention kernel on the hub.
        "attn_implementation": "sdpa" if can_pack(config) else "eager",
        "use_kernels": False,
        "use_safetensors": True,
    }


def _check_modules(folder: Path) -> None:
    """sentence-transformers imports whatever modules.json names, and guesses at mean pooling where there is none."""
    if not (folder / "modules.json").exists():
        if any(any(folder.glob(sign)) for sign in _SIGNS_OF_MODULES):
            raise ValueError("its modules.json is missing")
        return
    for place, module in enumerate(json.loads((folder / "modules.json").read_bytes())):
        kind, files = module["type"].rpartition(".")[2], folder / module["path"]
        allowed = _LAYERS_AFTER_THE_TRANSFORMER if place else ("Transformer",)
        if kind not in allowed or not module["type"].startswith("sentence_transformers."):
            raise ValueError(f"its {kind} layer is not supported")
        if kind in ("Dense", "LayerNorm") and not (files / "model.safetensors").is_file():
            raise ValueError(f"its {kind} layer has no model.safetensors")
        if kind == "Pooling" and not (files / "config.json").is_file():
            raise ValueError(f"its {module['path']}/config.json is missing")


def _check_whole(network: Any, missing_weights: set[str], tokenizer: Any) -> None:
    """Either gap would otherwise be filled in silence: with random weights, or an empty vocabulary."""
    missing = [name for name in missing_weights if not name.startswith("pooler.")]
    has_head = network.base_model is not network
    if has_head and any(not name.startswith(f"{network.base_model_prefix}.") for name in missing):
        raise MissingHeadError("the layers on top of its encoder are missing")
    if missing:
        raise ValueError("some of its weights are missing")
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("its tokenizer.json is missing")
    if len(tokenizer) > network.get_input_embeddings().num_embeddings:
        raise ValueError("its tokenizer belongs to another model")
