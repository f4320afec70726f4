"""jieba's documented calls, on yinma's models: `from yinma import jieba`.

The functions here share one dictionary, that of `dt`. `yinma.cut` and `yinma.tag` never see it.

Examples
--------
>>> from yinma import jieba
>>> jieba.lcut("他在北京大学读书")
['他', '在', '北京大学', '读书']
"""

import logging
from typing import TYPE_CHECKING

from yinma.jieba import analyse, posseg
from yinma.jieba.tokenizer import Tokenizer, dt, missing, refuse_paddle

__all__ = [
    "Tokenizer",
    "add_word",
    "analyse",
    "cut",
    "cut_for_search",
    "default_logger",
    "del_word",
    "disable_parallel",
    "dt",
    "enable_paddle",
    "enable_parallel",
    "initialize",
    "lcut",
    "lcut_for_search",
    "load_userdict",
    "posseg",
    "setLogLevel",
    "set_dictionary",
    "suggest_freq",
    "tokenize",
]

cut, lcut, tokenize = dt.cut, dt.lcut, dt.tokenize
cut_for_search, lcut_for_search = dt.cut_for_search, dt.lcut_for_search
add_word, del_word, suggest_freq = dt.add_word, dt.del_word, dt.suggest_freq
load_userdict, set_dictionary, initialize = dt.load_userdict, dt.set_dictionary, dt.initialize

default_logger = logging.getLogger(__name__)


def setLogLevel(log_level: int | str) -> None:
    """Set the level of `default_logger`, to which nothing is ever written."""
    default_logger.setLevel(log_level)


def enable_parallel(processnum: int | None = None) -> None:
    """Do nothing: the words would be the same. `Segmenter.cut_many` uses every core."""


def disable_parallel() -> None:
    """Do nothing, as `enable_parallel` does."""


def enable_paddle() -> None:
    """Raise a `YinmaError`, since there is no such mode."""
    refuse_paddle(True)


if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name

    def __getattr__(name):
        raise missing("yinma.jieba", name)
