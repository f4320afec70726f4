from itertools import accumulate, pairwise

import pytest

from tests.segmenter.samples import CORPUS, HAN_WORDS, random_text
from yinma.segmenter.workspace import WINDOW


def spans_of(words):
    return set(pairwise(accumulate(map(len, words), initial=0)))


def naive_terms(segmenter, known, text):
    """Every known word, and the words of every reading within the margin of the best."""
    arrays, readings = segmenter.contents()[0], segmenter.nbest(text, 5000)
    margin = int(arrays["search_margin"][0])
    terms = spans_of(readings[0])
    for reading in readings:
        loss = round((readings[0].score - reading.score) / arrays["unit"][0])
        close = {
            (a, b) for a, b in spans_of(reading) if loss < (margin if b - a > 1 else margin // 2)
        }
        terms |= {(start, end) for start, end in close if end - start <= 6}
    places = [(word, at) for word in known for at in range(len(text)) if text.startswith(word, at)]
    return terms | {(at, at + len(word)) for word, at in places if len(word) > 1}


@pytest.mark.parametrize("seed", range(8))
def test_terms_are_the_known_words_and_those_of_close_readings(small, seed):
    text = random_text(seed, 9, [*HAN_WORDS, *"学生命，"])[:11]
    known = [*HAN_WORDS, "生命科学", text[3:6]]
    segmenter = small.with_words(known[-1:], force=False)
    found = [(start, end) for _, start, end in segmenter.tokenize(text, search=True)]
    assert len(set(found)) == len(found)
    assert set(found) == naive_terms(segmenter, known, text)


def test_terms_do_not_depend_on_where_windows_end(small):
    sentence = "".join(CORPUS[4] + CORPUS[6])
    n_copies = 3 * WINDOW // len(sentence)
    two, three = (small.cut_for_search(sentence * n) for n in (2, 3))
    first, middle = small.cut_for_search(sentence), three[len(two) :]
    assert small.cut_for_search(sentence * n_copies) == first + middle * (n_copies - 1)


def test_each_word_follows_the_terms_that_start_in_it(zh):
    terms = zh.with_words(["甲鱼汤面", "鱼汤面"]).cut_for_search("甲鱼汤面")
    assert terms == ["甲鱼", "鱼汤", "鱼汤面", "汤面", "甲鱼汤面"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("COVID-19", "COVID 19 COVID-19"),
        ("2024-2025", "2024 2025 2024-2025"),
        ("api-v2.1_beta", "api v v2.1 2.1 beta api-v2.1_beta"),
        ("iPhone15", "iPhone 15 iPhone15"),
        ("cafe\u0301-bar", "cafe\u0301 bar cafe\u0301-bar"),
        ("12,480.5", "12,480.5"),
        ("09:30", "09:30"),
        ("startup", "startup"),
        ("👨‍👩‍👧", "👨‍👩‍👧"),
    ],
)
def test_identifiers_give_their_parts_and_numbers_do_not(zh, text, expected):
    assert zh.cut_for_search(text) == expected.split()


def test_a_users_word_is_a_term_wherever_it_cuts_no_number_or_word(zh):
    mine = zh.with_words(["5号线", "15号线", "art", "KX-3"])
    assert "5号线" not in mine.cut_for_search("15号线")
    assert mine.cut_for_search("startup") == ["startup"]
    assert "KX-3" in mine.cut_for_search("KX-3b")
    assert "KX-3" not in mine.cut_for_search("KX-30")


def test_a_string_that_a_user_splits_is_no_term(zh):
    assert "中将" in zh.cut_for_search("陆军中将")
    assert "中将" not in zh.with_splits([("中", "将")]).cut_for_search("陆军中将")


@pytest.mark.parametrize("length", [4000, 6000])
def test_there_is_room_for_very_many_terms(zh, length):
    segmenter = zh.with_words(["龘" * n for n in range(2, 51)])
    assert len(segmenter.cut_for_search("龘" * length)) == sum(length - n + 1 for n in range(2, 51))
