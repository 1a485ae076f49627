"""A program that fetches a BERT sentence model and writes it as int8 for CTranslate2.

Its arguments are the model's name or folder, and the folder to write. If it fails, it says why on
standard output. It ends when standard input does, so that it does not outlive its parent.
"""

import json
import os
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

_PINNED = {
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    )
}
"""The default model's commit, so that machines set up at different times make the same vectors."""
_ANSWER_SECONDS = 30
_DOWNLOAD_SECONDS = 1800


def convert(name: str, target: Path) -> None:
    unanswered = _give_up_after(
        _ANSWER_SECONDS,
        f"no answer from the hub in {_ANSWER_SECONDS} s; HF_ENDPOINT can name a mirror",
    )
    file, revision = _files_of(name)
    config = json.loads(file("config.json").read_bytes())
    unanswered.cancel()
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("only BERT models run here; serve it, and set PURIFY_EMBEDDING_URL")
    _give_up_after(_DOWNLOAD_SECONDS, f"the download took over {_DOWNLOAD_SECONDS // 60} minutes")
    target.mkdir()
    shutil.copyfile(file("tokenizer.json"), target / "tokenizer.json")
    usage = _usage(file, config) | {"revision": revision}
    (target / "usage.json").write_text(json.dumps(usage))
    _spec(config, file("model.safetensors")).save(str(target))


def _files_of(name: str) -> tuple[Callable[[str], Path], str | None]:
    """What gets the model's files, all of one commit, and that commit."""
    if name.startswith(("/", ".", "~")):
        return Path(name).expanduser().joinpath, None
    from huggingface_hub import hf_hub_download

    name, _, wanted = name.partition("@")
    config = hf_hub_download(name, "config.json", revision=wanted or _PINNED.get(name))
    commit = Path(config).parent.name
    return lambda filename: Path(hf_hub_download(name, filename, revision=commit)), commit


def _usage(file: Callable[[str], Path], config: dict[str, Any]) -> dict[str, Any]:
    """Newer sentence-transformers name the pooling, and leave the length to the tokenizer."""

    def read(filename: str) -> Any:
        return json.loads(file(filename).read_bytes())

    pooling, positions = read("1_Pooling/config.json"), config["max_position_embeddings"]
    mode = pooling.get("pooling_mode") or (
        "cls" if pooling.get("pooling_mode_cls_token") else "mean"
    )
    if mode not in ("cls", "mean", ["cls"], ["mean"]):
        raise ValueError(
            f"pooling by {mode} does not run here; serve it, and set PURIFY_EMBEDDING_URL"
        )
    length = read("sentence_bert_config.json").get("max_seq_length")
    length = length or read("tokenizer_config.json").get("model_max_length") or positions
    return {"tokens": int(min(length, positions)), "first_token": "cls" in mode}


def _spec(config: dict[str, Any], weights_file: Path) -> Any:
    import numpy as np
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    weights = {key.removeprefix("bert."): value for key, value in load_file(weights_file).items()}

    def linear(layer: Any, *names: str) -> None:
        layer.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        layer.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(layer: Any, name: str) -> None:
        layer.gamma, layer.beta = (weights[f"{name}.LayerNorm.{end}"] for end in ("weight", "bias"))

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that type's embedding joins the positions'.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{number}"
        joined = (f"{at}.attention.self.{each}" for each in ("query", "key", "value"))
        linear(layer.self_attention.linear[0], *joined)
        linear(layer.self_attention.linear[1], f"{at}.attention.output.dense")
        norm(layer.self_attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    # It is given ids, so the tokens need no names.
    spec.config.unk_token = "0"
    spec.register_vocabulary(list(map(str, range(spec.get_vocabulary_size()))))
    spec.validate()
    spec.optimize("int8")
    return spec


def _give_up_after(seconds: float, reason: str) -> threading.Timer:
    timer = threading.Timer(seconds, _give_up, [reason])
    timer.daemon = True
    timer.start()
    return timer


def _give_up(reason: str) -> NoReturn:
    print(reason, flush=True)
    os._exit(1)


def _follow_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_follow_parent, daemon=True).start()
    try:
        convert(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # The hub's client, the weights and the disk each have their own.
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.200}"
        is_unreached = type(error).__name__ == "LocalEntryNotFoundError" or "Connect" in cause
        _give_up(cause + "; HF_ENDPOINT can name a mirror" * is_unreached)
