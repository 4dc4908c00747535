from support.matching import embedder, memory  # noqa: F401
from support.model import model  # noqa: F401
