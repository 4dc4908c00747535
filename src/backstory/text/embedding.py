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
    network: ModelFile  # the weights of a BERT encoder, as `encoder/weights.py` reads them
    folder: str  # below Backstory's home
    dimensions: int  # a multiple of 64
    calibration: str  # the key of the score's weights for this model in recall/match/calibration.json
    usual_cosines: tuple[float, float]  # between a prompt and the runners-up among entries: low and high
    is_multilingual: bool = False
    first_position: int = 0  # the row of a text's first token in the table of positions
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
    def size(self) -> int:
        """The bytes to download."""
        return sum(file.size for file in self.files)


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
    network=ModelFile("model.safetensors", 214_000_232),
    folder="model-multilingual",
    dimensions=384,
    calibration="multilingual",
    usual_cosines=(0.6, 0.75),
    is_multilingual=True,
    first_position=2,
    pooling="first",
)
CANNOT_RUN = (
    "Prompts are matched on words alone, because the embedding model's libraries are not made for this Python. "
    "Install Backstory with Python 3.12 or later to match on meaning too."
)
# By the value of the `embedding` setting.
MODELS = {"english": MODEL, "multilingual": MULTILINGUAL}
# The fields that change an entry's stored vectors.
_RECIPE = ("pooling", "entry_prefix", "entry_tokens", "byte_scale")


def can_run() -> bool:
    """Whether the models' libraries are installed. pyproject.toml leaves them out where they have no wheels."""
    from importlib.util import find_spec

    return find_spec("tokenizers") is not None


def chosen(settings: Settings) -> EmbeddingModel:
    return MODELS[settings.embedding]


def model_folder(settings: Settings, model: EmbeddingModel | None = None) -> str | None:
    """The folder that holds the model, by default the chosen one, or None if it is missing or cannot run."""
    model = model or chosen(settings)
    folder = _place(settings, model)
    is_whole = all(os.path.isfile(os.path.join(folder, file.path)) for file in model.files)
    return folder if is_whole and can_run() else None


def _place(settings: Settings, model: EmbeddingModel) -> str:
    return settings.model or os.path.join(settings.home, model.folder)


def fetch(settings: Settings, progress: Progress | None = None) -> str:
    """The chosen model's folder, downloaded first if need be. `progress` hears the bytes done and the total."""
    if folder := model_folder(settings):
        return folder
    if not can_run():
        raise BackstoryError(CANNOT_RUN)
    model = chosen(settings)
    if settings.model:
        paths = " and ".join(file.path for file in model.files)
        raise InvalidInputError(
            f"The model folder {settings.model} must hold {paths} from {model.repository}."
        )
    _download(settings, model, progress)
    return _place(settings, model)


def _download(settings: Settings, model: EmbeddingModel, progress: Progress | None) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    os.makedirs(settings.home, mode=0o700, exist_ok=True)
    done = 0
    for path, size in model.files:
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
        from tokenizers import Tokenizer

        from backstory.text.encoder import bert, weights

        self.model = model
        network = os.path.join(folder, model.network.path)
        try:
            self._tokenizer = Tokenizer.from_file(os.path.join(folder, model.tokenizer.path)).compile()
            self._encoder = bert.Encoder(weights.read(network), model.first_position)
        except Exception as error:  # the tokenizer raises the base class
            raise InvalidInputError(
                f"The model in {folder} is damaged ({error}). Delete the folder and fetch it again."
            ) from error
        if self._encoder.dimensions != model.dimensions:
            raise InvalidInputError(f"The model in {folder} is not {model.repository}.")
        self.fingerprint = _fingerprint(network, model)

    def embed_entry(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each text of an entry."""
        return self.embed([self.model.entry_prefix + text for text in texts], self.model.entry_tokens)

    def embed_prompt(self, passages: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each passage of a prompt."""
        prefixed = [self.model.prompt_prefix + passage for passage in passages]
        return self.embed(prefixed, self.model.prompt_tokens // len(passages))

    def embed(self, texts: Sequence[str], tokens: int) -> "NDArray[np.float32]":
        """A row for each text, of which the first `tokens` tokens are read."""
        import numpy as np

        ids = []
        for text in texts:
            readable = text[: tokens * 12].encode("utf-8", "replace").decode()
            *words, end = self._tokenizer.encode(readable, padding=None, truncation=None).ids
            ids.append([*words[: tokens - 1], end])
        is_mean = self.model.pooling == "mean"
        vectors = np.array([rows.mean(axis=0) if is_mean else rows[0] for rows in self._encoder.encode(ids)])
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
