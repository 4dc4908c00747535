import subprocess

from backstory.system import processes


def test_on_windows_a_detached_process_has_a_hidden_console_and_leaves_its_job_if_it_may(monkeypatch):
    tried = []

    def start(command, *, creationflags, **options):
        tried.append(creationflags)
        if creationflags & breakaway:
            raise PermissionError

    no_console, hidden_console, breakaway = 0x8, 0x8000000, 0x1000000  # as CreateProcess documents them
    monkeypatch.setattr(processes, "IS_WINDOWS", True)
    monkeypatch.setattr(subprocess, "Popen", start)
    processes.start_detached(["python"], {}, ".")
    flags = [each & (no_console | hidden_console | breakaway) for each in tried]
    assert flags == [hidden_console | breakaway, hidden_console]
