"""A project of the demo as a real repository, so that its branches, commits and moved files are git's own."""

import os
import subprocess

from backstory.errors import BackstoryError


class Checkout:
    def __init__(self, home: str, name: str, at: int) -> None:
        self.path = os.path.join(home, "code", name)
        self.remote = f"https://git.example.com/shop/{name}"
        self.has_changes = False
        self._home = home
        os.makedirs(self.path)
        self._git("init", "--initial-branch=main", "--template=")
        self._git("remote", "add", "origin", self.remote)
        self.edit("README.md")
        self.commit(f"Start {name}", at)

    def switch(self, branch: str) -> None:
        """The branch starts at the latest commit, as if all earlier work were merged."""
        self._git("checkout", "-B", branch)

    def edit(self, path: str) -> None:
        os.makedirs(os.path.dirname(whole := os.path.join(self.path, path)), exist_ok=True)
        with open(whole, "a", encoding="utf-8", newline="") as file:
            file.write(f"A line of {path}\n")
        self.has_changes = True

    def move(self, old: str, new: str) -> None:
        os.renames(os.path.join(self.path, old), os.path.join(self.path, new))

    def commit(self, subject: str, at: int) -> str:
        """Commits all that has changed, and returns what git prints."""
        self._git("add", "--all")
        self.has_changes = False
        date = f"{at // 1000} +0000"
        identity = ("-c", "user.name=Demo", "-c", "user.email=demo@example.com")
        return self._git(*identity, "commit", "-m", subject, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    def _git(self, *arguments: str, **variables: str) -> str:
        # None of the user's own hooks, signing keys or repositories may come into it.
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "HOME": self._home, "XDG_CONFIG_HOME": self._home, **variables}
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=self.path, env=env, capture_output=True, check=True
            )
        except (OSError, subprocess.CalledProcessError) as error:
            raise BackstoryError(
                f"The demo needs git 2.28 or later, which could not be run: {error}"
            ) from None
        return done.stdout.decode("utf-8", "replace")
