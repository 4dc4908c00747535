"""A store that the first release wrote, with its terms, is searchable before and after they are made again."""

from support.talk import log

from backstory.archive.search.finding import find
from backstory.memory import suggestions
from backstory.memory.noticing import notice
from backstory.model import Scope
from backstory.recall.match.scoring import match
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.archive import search_index, steps
from backstory.store.archive.search import Filters
from backstory.store.database import open_store
from backstory.store.upkeep import outdated, redoing

SAID = {"किताब": "किताब की सूची", "ошибкой": "Падает с ошибкой", "Größe": "Die Größe", "死锁": "又死锁了"}
ENTRIES = {
    "Миграции платежей запускаются через очередь заданий": "Почему миграции платежей запускаются через очередь?",
    "결제 웹훅은 대기열에서 재시도합니다": "결제 웹훅은 대기열에서 재시도합니까?",
}


def found(store, query):
    result = find(store, query, Filters(), limit=5)
    return [each.session.id for each in result.sessions] + [each.entry.text for each in result.entries]


def test_words_and_decisions_outlast_the_change_of_terms(user, first_release):
    user.program, shop = first_release, user.repository("shop")
    for number, text in enumerate([*SAID.values(), "कुतुब मीनार", "Удали черновик"]):
        log(user, shop, f"s{number}", text)
    log(user, shop, "rule", "Never use Straße in labels.")
    user.run("sync")
    (rule,) = user.json("suggestions", cwd=shop)["suggestions"]
    user.run("suggestions", "reject", rule["id"], cwd=shop)
    for text, prompt in ENTRIES.items():
        entry = user.remember(text, "--kind", "preference", cwd=shop)
        assert text in user.hook("UserPromptSubmit", shop, prompt=prompt, session=entry)
        user.run("feedback", user.json("recalls", cwd=shop)["recalls"][0]["id"], entry)

    with open_store(str(user.data), durable=False) as store:
        assert {"records", "word index", "prompt counts", "suggestions"} <= {
            each.name for each in outdated.parts(store)
        }
        for number, word in enumerate(SAID):
            assert f"s{number}" in found(store, word)
        assert found(store, "платежей") == [*ENTRIES][:1]
        assert found(store, "черновик") == ["s5"]
        with store.writing():
            search_index.remove(
                store, *steps.span(store.value("SELECT number FROM sessions WHERE id = 's5'"))
            )
        assert not store.value("SELECT count(*) FROM step_word_uses WHERE term = 'черновик'")

        while due := outdated.parts(store):
            redoing.step(store, due[0].name)
        notice(store)
        assert [found(store, word) for word in ("किताब", "ошибка", "Groesse", "死锁")] == [
            [f"s{n}"] for n in range(4)
        ]
        assert found(store, "платеж") == [*ENTRIES][:1]
        here = Scope(projects.of_directory(store, str(shop)).id)
        assert store.value("SELECT count(*) FROM suggestions") == 1
        assert suggestions.waiting(store, here.project, limit=5) == []
        for prompt in ENTRIES.values():
            assert (
                match(store, prompt, here, None, Settings(""), ())[0].stopped_by == "marked as not relevant"
            )
