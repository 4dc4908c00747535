"""Prompts and suggestions in other languages and scripts."""

import pytest
from support.talk import talk

from backstory.memory import suggestions
from backstory.memory.entries import Draft, forget, remember
from backstory.model import EVERYWHERE, USER
from backstory.recall.earlier.past_turns import subject
from backstory.recall.match.scoring import match
from backstory.settings import Settings

# An entry, a prompt with other forms of its words, and a prompt that shares only grammar or pieces of words.
CASES = [
    (
        "Миграции базы платежей запускаются только через очередь",
        "Как запустить миграцию платежа в очереди?",
        "Почему только через час это не работает?",
    ),
    (
        "किताबों की सूची का कैश हर रात साफ़ होता है",
        "किताब की सूचियों का कैश कब साफ होगा?",
        "कुतुब की सोच का कोश क्या होता है?",
    ),
    (
        "تُحفظ الفواتير في مجلد الأرشيف بعد التشفير",
        "أين مجلد ارشيف الفواتير قبل تشفير؟",
        "ما هو اللون في الصفحة بعد ذلك؟",
    ),
    (
        "ใบแจ้งหนี้ของลูกค้าต้องเก็บในฐานข้อมูลสำรอง",
        "ฐานข้อมูลสำรองเก็บใบแจ้งหนี้ลูกค้าไว้ที่ไหน",
        "ช่วยเปลี่ยนสีของปุ่มที่ต้องอยู่ในหน้าแรก",
    ),
    (
        "データベースのマイグレーションはステージングで試してください",
        "ステージングのデータベースでマイグレーションしたい",
        "スペースとアニメーションのページングを直してください",
    ),
    (
        "결제 웹훅은 대기열에서 재시도합니다",
        "결제의 웹훅을 대기열로 재시도하려면?",
        "화면에서 버튼은 파란색으로 표시합니다",
    ),
    (
        "Die Rechnungen der Mandanten werden in getrennten Tabellen archiviert",
        "Wie archiviere ich eine Rechnung für den Mandant in der Tabelle?",
        "Die Farben der Seite werden in der Nacht nicht geladen",
    ),
    (
        "Faturaları arşiv klasörüne şifreleyerek taşı",
        "FATURA ARŞİVİ hangi klasörde duruyor?",
        "Bu sayfanın rengini değiştir lütfen",
    ),
    (
        "Größenprüfung: Anhänge über Müllers Gateway",
        "Wo ist die Groessenpruefung der Anhaenge von Muellers?",
        "Wo ist die Anmeldung der neuen Seite?",
    ),
]


def candidates(store, prompt):
    return match(store, prompt, EVERYWHERE, None, Settings(""), ())


def test_forms_of_words_match_and_pieces_of_words_do_not(store):
    for text, _, _ in CASES:
        remember(store, Draft(text), EVERYWHERE)
    wanted = {alike: [text] for text, alike, _ in CASES} | {other: [] for _, _, other in CASES}
    got = {
        prompt: [each.entry.text for each in candidates(store, prompt) if not each.stopped_by]
        for prompt in wanted
    }
    assert got == wanted


def test_feedback_rests_on_the_entrys_words_in_whatever_form_they_were_typed(store):
    remember(store, Draft(CASES[6][0]), EVERYWHERE)
    (same,) = candidates(store, "Rechnungen, Mandanten, Tabellen?")
    (other,) = candidates(store, "Rechnung, Mandant, Tabelle?")
    assert same.marks == other.marks != ""
    assert {"Rechnung", "Mandant"} < set(other.words)


def test_a_forgotten_entry_leaves_nothing_in_the_vocabulary(store):
    for text, _, _ in CASES:
        forget(store, remember(store, Draft(text), EVERYWHERE).entry.id, USER)
    assert store.rows("SELECT * FROM entry_vocabulary") == []


@pytest.mark.parametrize(
    ("one", "other", "count"), [("Straße", "STRASSE", 1), ("отчёт", "отчеты", 1), ("किताब", "कुतुब", 2)]
)
def test_rules_are_one_suggestion_if_their_words_are_the_same(store, user, one, other, count):
    here = talk(store, user, user.home, "s1", f"Never use {one} in labels.", f"Never use {other} in labels.")
    assert len(suggestions.waiting(store, here.project, limit=5)) == count


def test_the_subject_of_a_look_back_is_whole_words_as_typed():
    assert set(subject("Last time we discussed किताबों and миграциями")) == {"किताबों", "миграциями"}
