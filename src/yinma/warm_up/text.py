"""Cutting, tagging and keywords: with bundled models, with users' words, and in training."""

import numpy as np

import yinma
from yinma.lattice.vectorized.panels import panel_width
from yinma.segmenter.fast_path import SHORT
from yinma.text.utf8 import Joiner, decode_rows, encode_lines

_CHINESE, _ENGLISH = "他在北京大学读书。", "Time flies like an arrow."


def run_segmenters() -> None:
    bundled = yinma.Segmenter.load()
    corpus = [bundled.cut(_CHINESE)] * 20
    for segmenter in (
        bundled.with_words(["读书"]),
        yinma.Segmenter.train(corpus),
        yinma.Segmenter.train(corpus, method="counts"),
    ):
        for text in (_CHINESE, _CHINESE * SHORT):
            for search in (False, True):
                segmenter.tokenize(text, search=search)
            segmenter.cut(text)
            segmenter.cut_for_search(text)
        segmenter.known_words(_CHINESE)
        segmenter.nbest(_CHINESE, 2)
        segmenter.confidence(_CHINESE)
        segmenter.explain(_CHINESE)
    codes, offsets = encode_lines(_CHINESE + "\n")
    Joiner(" ")(codes, bundled.spans(codes, offsets))
    decode_rows(b"a", np.array([0, 1]))


def run_taggers() -> None:
    for text in (_CHINESE, _ENGLISH):
        for method in ("tfidf", "textrank"):
            yinma.keywords(text, method=method)
        yinma.keywords(text, phrases=True, tags=["NOUN"])
        yinma.sentences(text)
    for name in ("zh", "en"):
        yinma.Tagger.load(name).with_words({"arrow": "NOUN"}).confidence(_ENGLISH)
    for n_tags in {panel_width(size): size for size in range(2, 100)}.values():
        words = [f"w{number}" for number in range(n_tags)]
        corpus = [list(zip(words, words, strict=True))] * 20
        for tagger in (yinma.Tagger.train(corpus), yinma.Tagger.train(corpus, method="counts")):
            tagger.tag(words)
            tagger.tag_many([_ENGLISH] * 100)
            tagger.spans(*encode_lines(_ENGLISH + "\n"))
            tagger.confidence(words)
            tagger.nbest(words, 2)
