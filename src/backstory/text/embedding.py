"""The embedding models: their descriptions, fetching one, and running it. Their libraries are imported late."""

import os
import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from backstory.errors import BackstoryError, InvalidInputError
from backstory.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Progress = Callable[[int, int], None]


class ModelFile(NamedTuple):
    """A file in a model's repository."""

    path: str
    size: int  # in bytes


class EmbeddingModel(NamedTuple):
    """All that is particular to one embedding model."""

    repository: str  # on Hugging Face
    revision: str
    tokenizer: ModelFile
    network: ModelFile  # in ONNX format; its first output has a vector for each token
    folder: str  # below Backstory's home
    dimensions: int  # a multiple of 64
    calibration: str  # the key of the score's weights for this model in recall/match/calibration.json
    usual_cosines: tuple[float, float]  # between a prompt and the runners-up among entries: low and high
    is_multilingual: bool = False
    weights: ModelFile | None = None  # downloaded in place of the network, which is then made from them
    pooling: Literal["mean", "first"] = "mean"  # how the tokens' vectors become the text's
    entry_prefix: str = ""
    prompt_prefix: str = ""
    entry_tokens: int = 128  # read of an entry's text, and of each cue
    prompt_tokens: int = 80  # shared by the two ends of a long prompt, since time grows with every token
    byte_scale: int = 400  # a stored component is a signed byte, so this suits components below a third

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return self.tokenizer, self.network

    @property
    def downloads(self) -> tuple[ModelFile, ...]:
        return self.tokenizer, self.weights or self.network

    @property
    def size(self) -> int:
        """The bytes to download."""
        return sum(file.size for file in self.downloads)


# The default.
MODEL = EmbeddingModel(
    repository="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    tokenizer=ModelFile("tokenizer.json", 711_661),
    network=ModelFile("onnx/model_quantized.onnx", 22_972_370),
    folder="model",
    dimensions=384,
    calibration="meaning",
    usual_cosines=(0.2, 0.48),
)
MULTILINGUAL = EmbeddingModel(
    repository="ibm-granite/granite-embedding-107m-multilingual",
    revision="d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    tokenizer=ModelFile("tokenizer.json", 9_081_382),
    weights=ModelFile("model.safetensors", 214_000_232),
    network=ModelFile("backstory.onnx", 108_600_000),
    folder="model-multilingual",
    dimensions=384,
    calibration="multilingual",
    usual_cosines=(0.6, 0.75),
    is_multilingual=True,
    pooling="first",
)
# By the value of the `embedding` setting.
MODELS = {"english": MODEL, "multilingual": MULTILINGUAL}
# The fields that change an entry's stored vectors.
_RECIPE = ("pooling", "entry_prefix", "entry_tokens", "byte_scale")


def chosen(settings: Settings) -> EmbeddingModel:
    return MODELS[settings.embedding]


def model_folder(settings: Settings, model: EmbeddingModel | None = None) -> str | None:
    """The folder that holds the model, by default the chosen one, or None if a file is missing."""
    model = model or chosen(settings)
    folder = _place(settings, model)
    return folder if _holds(folder, model.files) else None


def _holds(folder: str, files: Sequence[ModelFile]) -> bool:
    return all(os.path.isfile(os.path.join(folder, file.path)) for file in files)


def _place(settings: Settings, model: EmbeddingModel) -> str:
    return settings.model or os.path.join(settings.home, model.folder)


def fetch(settings: Settings, progress: Progress | None = None) -> str:
    """The chosen model's folder, downloaded first if need be. `progress` hears the bytes done and the total."""
    if folder := model_folder(settings):
        return folder
    model = chosen(settings)
    folder = _place(settings, model)
    if not settings.model:
        _download(settings, model, progress)
    elif not _holds(folder, model.downloads):
        paths = " and ".join(file.path for file in model.downloads)
        raise InvalidInputError(f"The model folder {folder} must hold {paths} from {model.repository}.")
    if model.weights:
        weights = os.path.join(folder, model.weights.path)
        _convert(weights, os.path.join(folder, model.network.path))
        if not settings.model:
            os.remove(weights)
    return folder


def _convert(weights: str, network: str) -> None:
    from safetensors import SafetensorError

    from backstory.text import onnx_export

    try:
        onnx_export.export(weights, network)
    except (OSError, SafetensorError) as error:
        raise BackstoryError(f"Cannot make {network} from {weights}: {error}.") from error


def _download(settings: Settings, model: EmbeddingModel, progress: Progress | None) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    os.makedirs(settings.home, mode=0o700, exist_ok=True)
    done = 0
    for path, size in model.downloads:
        try:
            hf_hub_download(
                model.repository,
                path,
                revision=model.revision,
                local_dir=_place(settings, model),
                token=False,
                tqdm_class=_reporter(progress, done, model.size),
            )
        except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
            raise BackstoryError(
                f"Cannot download the model {model.repository}: {str(error).strip().partition(chr(10))[0]} "
                "Recall works on words alone without it. BACKSTORY_MODEL can name a folder with a copy."
            ) from error
        done += size


def _reporter(progress: Progress | None, before: int, total: int) -> Any:
    """A stand-in for the download's progress bar class, which reports to `progress` instead of drawing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if progress:
                progress(min(before + int(self.n), total), total)

    return Reporter


class Embedder:
    """Turns texts into unit vectors. Several threads may use it at once."""

    def __init__(self, folder: str, model: EmbeddingModel = MODEL) -> None:
        self.model = model
        # Unless told before it loads, ONNX Runtime reports its use to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Texts are short: more threads only spin, and an arena keeps the memory of the largest batch.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        network = os.path.join(folder, model.network.path)
        try:
            self._tokenizer = Tokenizer.from_file(os.path.join(folder, model.tokenizer.path)).compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise InvalidInputError(
                f"The model in {folder} is damaged ({error}). Delete the folder and fetch it again."
            ) from error
        if self._session.get_outputs()[0].shape[-1] != model.dimensions:
            raise InvalidInputError(f"The model in {folder} is not {model.repository}.")
        self._input_names = [each.name for each in self._session.get_inputs()]
        self.fingerprint = _fingerprint(network, model)

    def embed_entry(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each text of an entry."""
        return self.embed([self.model.entry_prefix + text for text in texts], self.model.entry_tokens)

    def embed_prompt(self, passages: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each passage of a prompt."""
        prefixed = [self.model.prompt_prefix + passage for passage in passages]
        return self.embed(prefixed, self.model.prompt_tokens // len(passages))

    def embed(self, texts: Sequence[str], tokens: int) -> "NDArray[np.float32]":
        """A row for each text, of which the first `tokens` tokens are read.

        Texts run one by one. The network quantises a batch as a whole, so in a batch a text's vector
        would depend on its neighbours.
        """
        import numpy as np

        vectors = np.empty((len(texts), self.model.dimensions), np.float32)
        for row, text in enumerate(texts):
            readable = text[: tokens * 12].encode("utf-8", "replace").decode()
            *words, end = self._tokenizer.encode(readable, padding=None, truncation=None).ids
            ids = np.array([[*words[: tokens - 1], end]], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
            by_token = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
            vectors[row] = by_token.mean(axis=0) if self.model.pooling == "mean" else by_token[0]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def _fingerprint(network: str, model: EmbeddingModel) -> str:
    """A checksum of the network's file and of the recipe, so that vectors made another way are not compared."""
    checksum = 0
    with open(network, "rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    # Defaults are left out, so that adding a field does not outdate the vectors that are stored.
    for name in _RECIPE:
        if (value := getattr(model, name)) != model._field_defaults[name]:
            checksum = zlib.crc32(f"{name}={value!r}".encode(), checksum)
    return f"{checksum:08x}"
