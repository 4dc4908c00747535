"""Loading the model and embedding new entries, beside the thread that answers."""

import os
import threading
from typing import TYPE_CHECKING

from backstory import log
from backstory import settings as configuration
from backstory.settings import Settings
from backstory.store.database import open_store

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning


class BackgroundEmbedder:
    """A thread that loads the model, then embeds the entries that lack vectors each time it is woken."""

    def __init__(self, settings: Settings) -> None:
        self._home = settings.home
        self._wanted = threading.Condition()
        self._asked, self._done = 1, 0
        self._closed = False
        self._error: str | None = None
        self.meaning: Meaning | None = None  # until it is loaded, prompts are matched on words
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    @property
    def state(self) -> dict[str, object]:
        return {"busy": self._done < self._asked, "model": self.meaning is not None, "error": self._error}

    def wake(self) -> None:
        with self._wanted:
            self._asked += 1
            self._wanted.notify()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._wanted:
                self._wanted.wait_for(lambda: self._done < self._asked)
                asked = self._asked
            if self._closed:
                return
            try:
                self._refresh()
                self._error = None
            except Exception as error:  # recall goes on, on words
                self._error = log.cause(error)
                log.write(self._home, "error", "worker", self._error)
            self._done = asked

    def _refresh(self) -> None:
        from backstory.recall.match.meaning import Meaning
        from backstory.text.embedding import chosen

        settings = configuration.load(os.environ)
        if not self.meaning or self.meaning.model != chosen(settings):
            self.meaning = None  # frees the former model first
            self.meaning = Meaning.load(settings)
        with open_store(self._home, durable=False) as store:
            while self.meaning and not self._closed and self.meaning.refresh(store):
                pass
