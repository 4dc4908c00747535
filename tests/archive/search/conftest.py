import pytest

from backstory.app.search import result_json, search
from backstory.archive.search.finding import SearchRequest
from backstory.store.database import open_for_reading


@pytest.fixture
def find(user):
    def find(query, **options):
        with open_for_reading(str(user.data), create=True) as store:
            return result_json(search(store, user.env, SearchRequest(query, **options)))

    return find
