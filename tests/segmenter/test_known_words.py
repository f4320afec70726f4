import random

from yinma import Segmenter


def test_every_known_word_is_found_in_a_long_text():
    chance, letters = random.Random(0), "天地人和山水"
    words = ["".join(chance.choices(letters, k=chance.randint(2, 5))) for _ in range(90)]
    segmenter = Segmenter.train([["你", "好"]] * 5, lexicon=words[:30])
    segmenter = segmenter.with_words(words[30:60]).with_words(words[60:], force=False)
    text = "".join(chance.choices(letters + "，", k=5000))
    assert segmenter.known_words(text) == [
        (text[start:end], start, end)
        for start in range(len(text))
        for end in range(start + 2, min(start + 5, len(text)) + 1)
        if text[start:end] in words
    ]


def test_no_known_word_cuts_an_identifier():
    segmenter = Segmenter.load().with_words(["art"])
    assert segmenter.known_words("startup，art") == [("art", 8, 11)]
    assert segmenter.known_words("") == []
