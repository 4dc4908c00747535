"""A real PostgreSQL server in a scratch folder, on loopback."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support.user import ORIGINAL_PATH, wait_until


def programs():
    """The folder with PostgreSQL's server programs, or None. Debian keeps it off the PATH."""
    found = shutil.which(
        "initdb", path=os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), ORIGINAL_PATH])
    )
    return found and Path(found).resolve().parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, **settings):
        # Not under pytest's folder, which only its owner can enter: the server refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="backstory-postgres-"))
        self.data = self.folder / "data"
        self.port = free_port()
        self._databases = 0
        options = {"cwd": self.folder, "env": {"LC_ALL": "C"}, "stdout": subprocess.DEVNULL}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        initdb = ["-U", "backstory", "-A", "trust", "-E", "UTF8", "--no-sync", "--wal-segsize=1"]
        subprocess.run([programs() / "initdb", "-D", self.data, *initdb], check=True, **options)
        settings |= {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        self._process = subprocess.Popen(
            [
                programs() / "postgres",
                "-D",
                self.data,
                *(f"--{name}={value}" for name, value in settings.items()),
            ],
            stderr=subprocess.DEVNULL,
            **options,
        )
        wait_until(self._answers)

    def _answers(self):
        import psycopg

        assert self._process.poll() is None, "PostgreSQL did not start"
        try:
            psycopg.connect(self.url("postgres")).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, database):
        return f"postgresql://backstory@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        import psycopg

        self._databases += 1
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE hub{self._databases}")
        return self.url(f"hub{self._databases}")

    def files_with(self, word):
        found = []
        for path in self.data.rglob("*"):
            try:
                found += [path] * (path.is_file() and word.encode() in path.read_bytes())
            except FileNotFoundError:
                continue  # the server is running
        return found

    def close(self):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()
        shutil.rmtree(self.folder)
