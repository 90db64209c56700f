"""What the scores of two marks' words mean, and the reasons given for them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from counterform.signals.words.signal import SIGNAL, describe_text
from counterform.signals.words.text import text_of
from tests.words.marks import as_read, reason, score

SAME, WORTH_A_LOOK = 0.8, 0.5
quickly = settings(max_examples=150, derandomize=True, deadline=None, database=None)
pieces = ["KODAK", "SONY", "group", "FC", "a", "B", "7", "1893", "seva", "Ceva", "東京", "ДОМ", "é"]
texts = st.text(max_size=30) | st.lists(st.sampled_from([*pieces, " ", " ", "-", "."])).map("".join)
texts = texts.filter(str.strip)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Kodak", "KODAK"),
        ("Nestlé", "NESTLE"),
        ("Nestle\u0301", "Nestlé"),
        ("Straße", "STRASSE"),
        ("DA VINCI", "davinci"),
        ("S A B R E", "SABRE"),
        ("KODAK™", "Kodak®"),
        ("KO\u200bDAK", "KODAK"),
        ("\uff2b\uff2f\uff24\uff21\uff2b", "KODAK"),
        ("McDonald\u2019s", "MCDONALDS"),
        ("B and Q", "B&Q"),
        ("КОДАК", "KODAK"),
        ("P\u0430yP\u0430l", "PayPal"),
        ("ZEEDΛ", "ZEEDA"),
        ("纽瑞优", "Niu Rui You"),
        ("BP", "B.P."),
        ("UNITED", "United"),
        ("!!!", "!!!"),
    ],
)
def test_case_accents_spacing_and_script_make_no_difference(one, other):
    assert score(one, other) == 1


@pytest.mark.parametrize(
    ("query", "logo", "least", "most", "sentence"),
    [
        ("Kodak", "KODAK", 1, 1, "Both read KODAK."),
        ("SEVA", "Ceva", SAME, 0.95, "SEVA sounds like CEVA."),
        ("KWIK KLEEN", "Quick Clean", SAME, 0.95, "KWIK KLEEN sounds like QUICK CLEAN."),
        ("K0DAK", "KODAK", SAME, 0.95, "K0DAK is spelt like KODAK."),
        (
            "\u0421\u041e\u0421\u0410",
            "COCA",
            SAME,
            0.99,
            "\u0421\u041e\u0421\u0410 looks like COCA.",
        ),
        ("КОДАК", "KODAK", 1, 1, "КОДАК reads as KODAK."),
        ("KODAK GROUP", "Kodak International", SAME, 0.95, "Both hold KODAK."),
        ("Kodak", "Kodak GmbH", 0.9, 0.99, "KODAK GMBH holds KODAK."),
        ("LIMBOSS", "BOSS", WORTH_A_LOOK, 0.79, "LIMBOSS holds BOSS."),
        ("BOSS", "LIMBOSS", WORTH_A_LOOK, 0.79, "LIMBOSS holds BOSS."),
        ("Gentle Giant", "GIANT", WORTH_A_LOOK, 0.79, "GENTLE GIANT holds GIANT."),
        ("ZORBEX", "ZOLBEX", WORTH_A_LOOK, 0.79, "ZORBEX is spelt like ZOLBEX."),
        ("ZORBEX", "ZORBAMIL", 0.1, 0.49, "ZORBEX is spelt a little like ZORBAMIL."),
        ("SHEEP", "SHIP", WORTH_A_LOOK, 0.79, "SHEEP sounds like SHIP."),
        ("Hapoel Tel Aviv", "Maccabi Tel-Aviv", 0.3, 0.7, "Both hold TEL AVIV."),
        ("M", "M", 0.1, 0.49, "They share only the character M."),
        ("KODAK", "SONY", 0, 0, "The words are not alike."),
        (
            "SONY INTERNATIONAL",
            "KODAK INTERNATIONAL",
            0,
            0.2,
            "They share INTERNATIONAL, which is common in marks.",
        ),
    ],
)
def test_scale_and_reason(query, logo, least, most, sentence):
    assert least <= score(query, logo) <= most
    assert reason(query, logo) == sentence


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("SONYINTERNATIONAL", "KODAKINTERNATIONAL"),
        ("ALPHATECH", "GAMMATECH"),
        ("F.C. Porto 1893", "FC Basel 1893"),
        ("Leeds United Football Club", "Newcastle United Football Club"),
        ("Grupo Zorba S.A.", "Grupo Velix S.A."),
        ("长安汽车有限公司", "吉利汽车有限公司"),
        ("X", "X CORP"),
        ("ART", "DEPARTMENT"),
        ("1896", "1898"),
        (as_read("SONY INTERNATIONAI"), as_read("KODAK INTERNATIONAI")),
        (as_read("1948"), as_read("1948")),
    ],
)
def test_what_many_marks_share_is_not_worth_a_look(one, other):
    assert score(one, other) < WORTH_A_LOOK


@pytest.mark.parametrize(("seen", "name"), [("8ENTLEY", "Bentley"), ("Lurnix", "Lumix")])
def test_a_readers_confusions_are_forgiven_in_read_text(seen, name):
    assert score(as_read(seen), name) >= SAME > score(seen, name)


def test_a_small_tagline_counts_less_than_the_name():
    small, large = (as_read(("ZORBEX", 40), ("gentle giant voyages", size)) for size in (10, 40))
    assert score(small, "Zorbex") >= SAME > score(large, "Zorbex")


@quickly
@given(texts, texts)
def test_any_two_texts_score_the_same_both_ways_and_have_a_reason(one, other):
    assert 0 <= score(one, other) == pytest.approx(score(other, one), abs=1e-6)
    assert score(one, other) <= 1
    assert reason(one, other).endswith(".")


@quickly
@given(texts)
def test_the_text_is_kept_as_given(text):
    data = describe_text(text)
    SIGNAL.check(data)
    assert text_of(data) == (text, False)


@pytest.mark.parametrize(
    "text", ["a" * 1000, "ab " * 333, "鱻" * 1000, "\ufdfa" * 1000, "x1" * 500]
)
def test_the_longest_texts_match_themselves(text):
    SIGNAL.check(describe_text(text))
    assert score(text, text) == 1
