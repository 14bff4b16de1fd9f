"""A tiny random sentence encoder, built on the spot, so that tests need neither the hub nor much time.

`python -m tests.support.tiny FOLDER` writes one.
"""

import json
import string
import sys
from pathlib import Path

MAX_LENGTH = 128
"""Every character but a space is one token, and two more mark the start and the end."""


def build_tiny_encoder(folder: Path, *, architecture: str = "bert", pooling: str = "mean") -> Path:
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits + "μ"
    pieces = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *characters]
    pieces += [f"##{character}" for character in characters]
    tokenizer = BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=MAX_LENGTH + 8,
        pad_token_id=tokenizer.pad_token_id,
    )
    with torch.random.fork_rng([]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        network = AutoModel.from_config(config)
        # Otherwise positions drown out characters, and every text is close to every other.
        network.get_input_embeddings().weight.mul_(5)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # Laid out as most sentence encoders on the hub are.
    files = {
        "modules.json": [
            {"idx": 0, "name": "0", "path": "", "type": "sentence_transformers.models.Transformer"},
            {"idx": 1, "name": "1", "path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
        ],
        "sentence_bert_config.json": {"max_seq_length": MAX_LENGTH},
        "1_Pooling/config.json": {"embedding_dimension": 32, "pooling_mode": pooling},
    }
    (folder / "1_Pooling").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder


if __name__ == "__main__":
    build_tiny_encoder(Path(sys.argv[1]))
