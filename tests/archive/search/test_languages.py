"""Searching turns and entries in other languages and scripts."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.talk import log

from backstory.app.sync.reading import sync
from backstory.archive.search.excerpts import Highlighter
from backstory.archive.search.finding import find
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.store.archive import search, search_index
from backstory.store.archive.search import Filters, Tokenizer
from backstory.text.query import parse
from backstory.text.terms import terms


def decomposed(text):
    return unicodedata.normalize("NFD", text)


# Each text, and queries that find it alone, with what they highlight.
FOUND = {
    "किताबों की सूची वाली फ़ाइल": {"किताब": "किताबों", "फाइल": "फ़ाइल", '"की सूची"': "की सूची"},
    "कुतुब मीनार का चित्र, दो नए दान": {"कुतुब": "कुतुब", "दान": "दान"},
    "पूरे दिन का हिसाब": {"दिन": "दिन"},
    "ডাটাবেস কাল বন্ধ ছিল": {"কাল": "কাল"},
    "কলি আর কুল": {"কুল": "কুল"},
    "கோப்புகளை நீக்கு": {"கோப்பு": "கோப்புகளை"},
    "احذف المِلَفَّات من قاعدة البيانات، إصدار ٤٢": {
        "ملف": "المِلَفَّات",
        "اصـدار": "إصدار",
        "42": "٤٢",
        '"الملفات من"': "المِلَفَّات من",
    },
    "کتاب‌ها را پاک کن": {"كتاب": "کتاب"},
    "שָׁלוֹם לשרת": {"שלום": "שָׁלוֹם"},
    "Ο ΚΑΤΑΛΟΓΟΣ με τα αρχεία": {
        "κατάλογος": "ΚΑΤΑΛΟΓΟΣ",
        "αρχειο": "αρχεία",
        '"ο κατάλογος"': "Ο ΚΑΤΑΛΟΓΟΣ",
    },
    "Тесты падают с ошибкой в Dockerе, нужен отчёт": {
        "ошибка": "ошибкой",
        "ТЕСТОВ": "Тесты",
        "отчет": "отчёт",
        "docker": "Docker",
        '"С ОШИБКОЙ"': "с ошибкой",
    },
    "İstanbul için ışık dosyalarını sil": {
        "istanbul": "İstanbul",
        "IŞIK": "ışık",
        '"İSTANBUL İÇİN"': "İstanbul için",
        "dosya": "dosyalarını",
    },
    "Die Größe der Straße": {"Groesse": "Größe", "GRÖSSE": "Größe", '"der strasse"': "der Straße"},
    "Die Einstellungen von Mueller werden nicht gespeichert": {
        "Einstellung": "Einstellungen",
        "Müller": "Mueller",
    },
    "Fehlermeldungen anzeigen": {"Fehlermeldung": "Fehlermeldungen"},
    "والخادم لا يقرأ سجلات": {"خادم": "والخادم", "السجل": "سجلات"},
    "Hay que validar las configuraciones": {"configuración": "configuraciones", "validando": "validar"},
    "Nous avons déployé le cœur du service": {"déployer": "déployé", "coeur": "cœur"},
    "Błąd połączenia z bazą": {"polaczenia": "połączenia", "połączenie": "połączenia"},
    decomposed("Sửa lỗi đăng nhập, новый ガイド 한글"): {
        "dang": decomposed("đăng"),
        '"lỗi đăng nhập"': decomposed("lỗi đăng nhập"),
        "новые": decomposed("новый"),
        "ガイド": decomposed("ガイド"),
        "한글": decomposed("한글"),
    },
    "ช่วยแก้ฐานข้อมูลที่ทำงานช้า": {"ฐานข้อมูล": "ฐานข้อมูล", "ทำงาน": "ทำงาน", '"แก้ฐาน"': "แก้ฐาน"},
    "เปลี่ยนสีปุ่มในหน้าแรก": {"ปุ่ม": "ปุ่ม", "สี": "สี"},
    "ຖານຂໍ້ມູນຊ້າຫຼາຍ": {"ຂໍ້ມູນ": "ຂໍ້ມູນ"},
    "មូលដ្ឋានទិន្នន័យយឺត": {"ទិន្នន័យ": "ទិន្នន័យ"},
    "စာအုပ်စာရင်းကိုပြပါ": {"စာရင်း": "စာရင်း"},
    "ﾃﾞｰﾀﾍﾞｰｽの接続をＲｅｄｉｓに直して": {"データベース": "ﾃﾞｰﾀﾍﾞｰｽ", "接続": "接続", "redis": "Ｒｅｄｉｓ"},
    "데이터베이스가 느려서 Kafka로 옮겼다": {"데이터베이스를": "데이터베이스", "Kafka를": "Kafka"},
}
NOT_FOUND = ["दीन", "কোল", '"ошибка"', '"тест"', '"किताब"', "สู", "ป่า", "로그인"]


@pytest.fixture
def ask(store, user):
    texts = [*FOUND, "Show the general settings and the data", "로그를 지워"]
    for number, text in enumerate(texts):
        log(user, user.home, f"s{number}", text)
        remember(store, Draft(text), EVERYWHERE, keep_similar=True)
    sync(store, user.env)
    return lambda query: find(store, query, Filters(), limit=5)


def marked(excerpts):
    return [(each.text, *(each.text[start:end] for start, end in each.spans)) for each in excerpts]


def test_each_word_finds_its_turn_and_its_entry_and_no_other(ask):
    wanted, got = {}, {}
    for text, queries in FOUND.items():
        for query, word in queries.items():
            found = ask(query)
            turns = [excerpt for each in found.sessions for excerpt in each.excerpts]
            got[query] = (
                marked(turns),
                marked(each.excerpt for each in found.entries),
                found.partial,
                found.repairs,
            )
            wanted[query] = [(text, word)], [(text, word)], False, {}
    assert got == wanted
    assert [query for query in NOT_FOUND if ask(query).sessions or ask(query).entries] == []


def test_misspellings_and_beginnings_are_repaired_as_written(ask):
    meant = {
        "ошбикой": "ошибкой",
        "καταλγοος": "καταλογος",
        "κατάλο": "καταλογος",
        "Istanbül": None,
        "połączneia": "połączenia",
    }
    assert {typed: ask(typed).repairs.get(typed) for typed in meant} == meant


def test_a_partial_match_has_a_whole_word(ask):
    assert not ask("ソースコード").sessions  # it shares ース with データベース
    assert [each.missing for each in ask("ฐานข้อมูลลูกค้า").sessions] == [("ลูกค้า",)]


def test_another_languages_stems_do_not_reach_english(ask):
    assert not ask("dator").sessions  # in Swedish, a form of `data`


LETTERS = [
    "aeßöİıŁñé",
    "абеёйЖ",
    "αςΣόΐ",
    "कताि़्ँ",
    "ابأيیَّـ",
    "שלוָֹ",
    "กปุ่ำาเ",
    "ខ្មែ",
    "한글를",
    "カガーの日本",
    "ｶﾞＡ1",
]
WORDS = (
    st.sampled_from(LETTERS)
    .flatmap(
        lambda letters: st.tuples(
            st.sampled_from(letters[:2].strip("ﾞ")), st.text(letters, min_size=1, max_size=6)
        )
    )
    .map("".join)
)


@given(st.lists(WORDS, min_size=1, max_size=4), st.sampled_from(["NFC", "NFD"]))
def test_every_word_finds_and_highlights_its_text_in_either_composition(store, words, form):
    text = unicodedata.normalize(form, " ".join(words))
    assert terms(text) == terms(" ".join(words))
    with store.writing():
        search_index.remove(store, 1, 1)
        search_index.add(store, [(1, "user", None, text, None)])
    for query in [*words, f'"{" ".join(words)}"']:
        for term in parse(query).terms:
            assert search.postings(store, term), term
            assert Highlighter(Tokenizer(store), [term]).marks(text), term


@given(st.text(max_size=12), st.text(max_size=30))
def test_any_characters_are_safe(store, query, text):
    with store.writing():
        search_index.remove(store, 1, 1)
        search_index.add(store, [(1, "user", None, text, None)])
    assert all(term and term.split() == [term] and '"' not in term for term in terms(text))
    assert not find(store, query, Filters(), limit=1).sessions
    marks = Highlighter(Tokenizer(store), parse(text).terms).marks(text)
    assert all(0 <= start < end <= len(text) for start, end, _ in marks)
