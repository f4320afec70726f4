import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from yinma import Tagger, YinmaError
from yinma.tagger.long_lines import MAX_WORDS
from yinma.text.codepoints import encode

TEXT = "we book the book. Zed watch a zorbous frobtion"
TAGS = ["PRON", "VERB", "DET", "NOUN", "PUNCT", "PROPN", "VERB", "DET", "ADJ", "NOUN"]


def test_tags_follow_context_endings_and_shape(tagger):
    words = tagger.words(TEXT)
    assert words[3:5] == ["book", "."]
    assert tagger.tag(TEXT) == tagger.tag(words) == list(zip(words, TAGS, strict=True))


def test_any_sequence_of_words_gives_the_same(tagger):
    words = tagger.words(TEXT)
    for given in tuple(words), iter(words), np.array(words), [" ", *words, "\u3000\n"]:
        assert tagger.tag(given) == tagger.tag(words)


def test_nothing_to_tag(tagger):
    assert tagger.tag("") == tagger.tag(" \n") == tagger.tag([]) == tagger.tag_many([]) == []
    assert tagger.tag_many(["", [], "we"]) == [[], [], [("we", "PRON")]]
    assert tagger.nbest("", 3) == [[]]


def test_batches_threads_and_spans_agree_with_tag(tagger, corpus):
    texts = [" ".join(word for word, _ in sentence) for sentence in corpus] + ["", "\ud800 \0 中"]
    expected = [tagger.tag(text) for text in texts]
    mixed = [text if number % 2 else tagger.words(text) for number, text in enumerate(texts)]
    for threads in 1, 3:
        assert tagger.tag_many(iter(mixed * 20), threads=threads) == expected * 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag, texts)) == expected
    (starts, ends, offsets), ids = tagger.spans(*encode(texts))
    joined = "".join(texts)
    found = [(joined[a:b], tagger.tags[tag]) for a, b, tag in zip(starts, ends, ids, strict=True)]
    assert found == [pair for tagged in expected for pair in tagged]
    assert np.diff(offsets).tolist() == list(map(len, expected))


def test_long_lines_and_long_words(tagger):
    sentence = tagger.tag("we book the book .")
    assert tagger.tag([word for word, _ in sentence] * MAX_WORDS) == sentence * MAX_WORDS
    assert len(tagger.tag("dog " * 3 * MAX_WORDS)) == 3 * MAX_WORDS
    assert tagger.tag(["the", "a" * 400_000 + "tion"])[1][1] == "NOUN"
    with pytest.raises(YinmaError, match="one sentence at a time"):
        tagger.explain(["dog"] * (MAX_WORDS + 1))


def test_nbest_and_explain_begin_from_tag(tagger):
    best = tagger.nbest(TEXT, 4)
    assert best[0] == tagger.tag(TEXT)
    assert len({tuple(each) for each in best}) == 4
    assert [each.score for each in best] == sorted((each.score for each in best), reverse=True)
    trellis = tagger.explain(TEXT)
    assert [state.split("+")[-1] for state in trellis.path.states] == TAGS
    assert trellis.path.log_prob == best[0].score
    assert trellis.predecessors[range(1, 10), trellis.path.ids[1:]].tolist() == list(
        trellis.path.ids[:-1]
    )
    assert "frobtion" in str(trellis)


def test_user_words_keep_their_tags(tagger, tmp_path):
    mine = tagger.with_words({"DOG": "VERB", "Visual Studio": "nz", "C++": "LANGUAGE", "a-b": None})
    text = "the DOG liked visual studio, c++ and a-b"
    for copy in mine, pickle.loads(pickle.dumps(mine)):
        tagged = dict(copy.tag(text))
        assert [tagged[w] for w in ("DOG", "visual studio", "c++")] == ["VERB", "PROPN", "LANGUAGE"]
        assert "a-b" in tagged
    assert mine.tags == (*tagger.tags, "LANGUAGE")
    assert all(dict(each)["c++"] == "LANGUAGE" for each in mine.nbest(text, 3))
    assert mine.nbest(text, 3)[0] == mine.tag(text)
    assert tagger.tag("the dog")[1] == ("dog", "NOUN")


def test_a_tag_goes_to_the_spelling_that_was_given(tagger):
    mine = tagger.with_words({"WE": "PROPN", "Polish": "ADJ", "polish": "VERB", "Zork": "GAME"})
    for words in (
        ["we", "WE", "ＷＥ", "polish", "Polish", "zork", "ZORK"],
        "we WE ＷＥ polish Polish zork ZORK",
    ):
        tags = [tag for _, tag in mine.tag(words)]
        assert tags == ["PRON", "PROPN", "PROPN", "VERB", "ADJ", "GAME", "GAME"]


@pytest.mark.parametrize("spelling", ["Café\xa0Rouge", "Cafe\u0301 Rouge", "CAFÉ ROUGE"])
def test_user_words_match_however_they_are_typed(tagger, spelling):
    mine = tagger.with_words({"Café Rouge": "PLACE"})
    assert mine.tag(f"we liked {spelling}")[2:] == [(spelling, "PLACE")]


def test_a_tags_confidence_is_the_share_of_all_readings_that_have_it(tagger):
    words = ["watch", "book", "zorb", "cook"]
    readings = tagger.nbest(words, 5000)
    scores = np.array([each.score for each in readings]) / tagger.contents()[0]["calibration"][0]
    weights = np.exp(scores - np.logaddexp.reduce(scores))
    found = tagger.confidence(words)
    assert [(word, tag) for word, tag, _ in found] == tagger.tag(words)
    for place, (word, tag, probability) in enumerate(found):
        has_it = [reading[place] == (word, tag) for reading in readings]
        assert probability == pytest.approx(weights @ has_it)


def test_confidences_of_any_text(tagger):
    assert tagger.confidence("") == []
    assert tagger.with_words({"zorb": "MINE"}).confidence("zorb") == [
        ("zorb", "MINE", pytest.approx(1))
    ]
    text = "we book the book . " * MAX_WORDS
    assert [(word, tag) for word, tag, _ in tagger.confidence(text)] == tagger.tag(text)


def test_calibrating_changes_the_confidences_alone(tagger, corpus):
    noisy = [[(word, "NOUN") for word, _ in each] for each in corpus[:40]] + corpus[40:]
    before, after = tagger.confidence(TEXT), tagger.calibrated(noisy).confidence(TEXT)
    assert [each[:2] for each in after] == [each[:2] for each in before]
    assert sum(p for *_, p in after) < sum(p for *_, p in before)


def test_evaluate(tagger):
    scores = tagger.evaluate([[("we", "PRON"), ("zorbed", "VERB"), ("Ann", "NOUN")]])
    assert scores[:4] == (2 / 3, 1.0, 3, 1)
    assert scores.confusions == (("NOUN", "PROPN", 1),)
    with pytest.raises(YinmaError, match="share none"):
        tagger.evaluate([[("we", "PRP")] * 50 + [(".", "PUNCT")]])


def test_no_reference_is_leaked_and_the_collector_is_left_as_found(tagger):
    word = "".join(["un", "usual"])
    tagger.tag_many([["the", word], [word]])  # the pairs that are kept hold their tags
    before = sys.getrefcount(word), sys.getrefcount(tagger.tags[0])
    for _ in range(50):
        tagger.tag_many([["the", word], [word]])
        with pytest.raises(YinmaError):
            tagger.tag_many([["the", word], [word, None]])
    gc.collect()
    after = sys.getrefcount(word), sys.getrefcount(tagger.tags[0])
    assert after == before
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.tag(None), "text_or_words is None"),
        (lambda t: t.tag(b"dog"), "text_or_words is b'dog'"),
        (lambda t: t.tag({"dog"}), "no order"),
        (lambda t: t.tag(["a", 1]), r"text_or_words\[1\] is 1"),
        (lambda t: t.tag(["a", ""]), r"text_or_words\[1\] is ''"),
        (lambda t: t.tag([["a"]]), "tag_many"),
        (lambda t: t.tag_many("a dog"), "texts is 'a dog'"),
        (lambda t: t.tag_many(["a", None]), r"texts\[1\] is None"),
        (lambda t: t.tag_many([["a"], ["a", 2]]), r"texts\[1\]\[1\] is 2"),
        (lambda t: t.tag_many(["a"], threads=0), "threads is 0"),
        (lambda t: t.words(["a"]), "not a str"),
        (lambda t: t.nbest("a", 0), "n is 0"),
        (lambda t: t.evaluate([]), "empty"),
        (lambda t: t.spans(np.array([2**30], np.uint32), np.array([0, 1])), "code point"),
        (lambda t: t.spans(np.array([97], np.uint32), np.array([0, 2])), "offsets"),
        (lambda t: t.with_segmenter("zh"), "segmenter is 'zh'"),
        (lambda t: t.with_metadata(tags=[]), "tags is fixed"),
        (lambda t: Tagger.load("english"), "neither a bundled"),
    ],
)
def test_bad_input(tagger, call, message):
    with pytest.raises(YinmaError, match=message):
        call(tagger)
