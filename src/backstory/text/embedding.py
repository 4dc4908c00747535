"""The embedding model: where it is, fetching it, and running it. Importing this module costs nothing."""

import os
import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from backstory.errors import BackstoryError, InvalidInputError
from backstory.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384

# The score is calibrated for these exact files.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER, _NETWORK = "tokenizer.json", "onnx/model_quantized.onnx"
_BYTES = {_TOKENIZER: 711_661, _NETWORK: 22_972_370}

Progress = Callable[[int, int], None]


def model_folder(settings: Settings) -> str | None:
    """The folder that holds the model, if it is all there."""
    folder = _place(settings)
    return folder if all(os.path.isfile(os.path.join(folder, name)) for name in _BYTES) else None


def _place(settings: Settings) -> str:
    return settings.model or os.path.join(settings.home, "model")


def fetch(settings: Settings, progress: Progress | None = None) -> str:
    """The model's folder, downloaded first if need be. `progress` hears the bytes done and the total."""
    if folder := model_folder(settings):
        return folder
    if settings.model:
        raise InvalidInputError(
            f"The model folder {settings.model} must hold {' and '.join(_BYTES)} from {REPOSITORY}."
        )
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    os.makedirs(settings.home, mode=0o700, exist_ok=True)
    done = 0
    for name, size in _BYTES.items():
        try:
            hf_hub_download(
                REPOSITORY,
                name,
                revision=_REVISION,
                local_dir=_place(settings),
                token=False,
                tqdm_class=_reporter(progress, done),
            )
        except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
            raise BackstoryError(
                f"Cannot download the model {REPOSITORY}: {str(error).strip().partition(chr(10))[0]} "
                "Recall works on words alone without it. BACKSTORY_MODEL can name a folder with a copy."
            ) from error
        done += size
    return _place(settings)


def _reporter(progress: Progress | None, before: int) -> Any:
    """A class that the download takes for a progress bar."""
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress:
                total = sum(_BYTES.values())
                progress(min(before + int(self.n), total), total)

    return Reporter


class Embedder:
    """Turns texts into unit vectors. Several threads may use it at once."""

    def __init__(self, folder: str) -> None:
        # Unless told before it loads, ONNX Runtime reports its use to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Texts are short: more threads only spin, and an arena keeps the memory of the largest batch.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        network = os.path.join(folder, _NETWORK)
        try:
            self._tokenizer = Tokenizer.from_file(os.path.join(folder, _TOKENIZER)).compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidInputError(
                f"The model in {folder} is damaged ({error}). Delete the folder and fetch it again."
            ) from error
        if self._session.get_outputs()[0].shape[-1] != DIMENSIONS:
            raise InvalidInputError(f"The model in {folder} is not {REPOSITORY}.")
        self.name = _checksum(network)

    def embed(self, texts: Sequence[str], tokens: int) -> "NDArray[np.float32]":
        """A row for each text, of which the first `tokens` tokens are read.

        Texts run one by one. The network quantises a batch as a whole, so in a batch a text's vector
        would depend on its neighbours.
        """
        import numpy as np

        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            readable = text[: tokens * 12].encode("utf-8", "replace").decode()
            *words, end = self._tokenizer.encode(readable, padding=None, truncation=None).ids
            ids = np.array([[*words[: tokens - 1], end]], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            vectors[row] = self._session.run(None, inputs)[0][0].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def _checksum(path: str) -> str:
    checksum = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"
