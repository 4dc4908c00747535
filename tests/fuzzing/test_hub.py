"""A short, seeded run of the hub's fuzzer. FUZZ_ROUNDS and FUZZ_SEED make a longer or another one."""

import os
from contextlib import closing

import pytest
from fuzzing.hub import Fuzzer

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "3")), int(os.environ.get("FUZZ_SEED", "1"))


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_no_request_or_change_breaks_the_hub_or_its_devices(start_hub, request, tmp_path, user, database):
    url = request.getfixturevalue("postgres").new_database() if database == "postgres" else None
    with closing(Fuzzer(start_hub(database=url), tmp_path, SEED)) as fuzzer:
        assert not fuzzer.refused_seeds()
        for _ in range(ROUNDS):
            fuzzer.round()
        fuzzer.list_on_a_device(user)
    print(dict(fuzzer.counts), *fuzzer.faults, sep="\n")
    assert not fuzzer.faults
    assert all(fuzzer.counts[each] for each in ("2xx", "4xx", "set aside"))
