"""Words that say nothing of what a text is about."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from yinma.arrays import Array
from yinma.checks import as_list, short_repr
from yinma.errors import YinmaError
from yinma.io.layout import content_lines
from yinma.io.text import PathLike, Source
from yinma.text.characters import matching_table
from yinma.text.lookup.hash_table import hash_table, string_keys

#: Words, or the path of a file with one on each line.
StopWords: TypeAlias = Iterable[str] | PathLike

# One character alone is never a keyword, so only those are here that would spoil a phrase.
_CHINESE = """
    的 了 是 在 有 和 与 及 或 等 之 其 该 此 这 那 我 你 他 她 它 们 个 些 时 后 中 上 下 里
    我们 你们 他们 她们 它们 咱们 自己 大家 人家 别人 本人 有人 人们 彼此 各位
    这个 那个 这些 那些 这样 那样 这种 那种 这里 那里 这儿 那儿 这边 那边 这么 那么
    这次 这家 这是
    什么 怎么 怎样 怎么样 如何 为什么 哪里 哪个 哪些 多少 其他 其它 其中 其余 某些 任何 所有 一切
    每个 各种 各个 各自 一个 一些 一种 一样 一下 一点 一点点 一定 一直 一起 一般 一次 一系列 有些
    有的 该店 这家店
    有点 有点儿 许多 很多 不少 若干 两个 几个 第一 第二
    因为 所以 因此 因而 于是 但是 可是 不过 然而 虽然 尽管 即使 如果 假如 只要 只有 除非 无论 不管
    而且 并且 以及 或者 还是 不但 不仅 然后 接着 另外 此外 同时 从而 进而 否则 总之 比如 例如 首先
    其次 最后 为了 由于 对于 关于 至于 根据 按照 依据 通过 经过 随着 除了 针对 基于 作为 以便 为此
    已经 曾经 正在 将要 马上 刚刚 仍然 依然 还有 就是 只是 也是 都是 不是 真是 总是 没有 不会 不能
    不要 不用 可以 可能 能够 应该 应当 必须 需要 非常 十分 特别 比较 相当 更加 尤其 几乎 大概 也许
    其实 确实 真的 当然 果然 居然 到底 反正 分别 逐渐 进一步 等等 的话 似的 而已 来说 来看
    之前 之后 以前 以后 之间 之一 之中 以上 以下 以来 以内 以外 左右 当中 里面 上面 下面 前面 后面
    现在 目前 当前 当时 如今 今天 昨天 明天 今年 去年 近年 近年来 近日 日前 最近 后来 期间 时候
    进行 加以 予以 给予 具有 成为 使得 得到 得出 给出 提出 作出 做出 采用 利用 使用 包括 存在 出现
    表示 表明 认为 觉得 知道 看到 指出 说明 介绍 发现 探讨 阐述 论述 讨论 实现 开展
    东西 事情 样子 地方 方面 情况 状况 问题 部分 过程 程度 方式 方法 办法 结果 结论 目的 意义
    作用 影响
    特点 基础 原因 感觉 时间 内容 研究 本文 文章 笔者 记者 相关 有关 主要 重要 不同 相应 有效
"""
_ENGLISH = """
    a an the this that these those some any each every all both either neither no none other others
    another such same own much many more most few less least several enough
    i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her
    hers herself it its itself they them their theirs themselves one ones who whom whose which what
    someone anyone everyone somebody anybody everybody nobody something anything everything nothing
    am is are was were be been being do does did done doing have has had having can cannot could
    will would shall should may might must 's 're 've 'll 'd 'm n't
    and or but nor so yet if then than because although though while whether unless since until as
    of to in on at by for with from into onto about above below over under between among through
    during before after against without within across along around up down out off per via
    not also just only even very too quite rather really still already again ever never always often
    here there where when why how now however therefore thus yes etc
    get gets got go goes going went make makes made say says said use used using
    thing things stuff way ways lot lots bit kind sort part parts number example fact time times
    day days week weeks month months year years today yesterday tomorrow people
    mr mrs ms mr. mrs. ms.
    first last next new good great whole certain various different previous recent
"""
STOP_WORDS = frozenset((_CHINESE + _ENGLISH).split())


def read_stop_words(path: Source, encoding: str = "utf-8") -> frozenset[str]:
    """One word to a line. Such lists are full of marks, so no layout is looked for."""
    return frozenset(filter(None, map(str.strip, content_lines(path, encoding))))


def stop_words_of(given: StopWords) -> frozenset[str]:
    """A caller's stop words, checked."""
    if isinstance(given, str | os.PathLike):
        return read_stop_words(given)
    words = as_list("stop_words", given, "a list of words, or the path of one")
    for word in words:
        if not isinstance(word, str):
            raise YinmaError(f"stop_words holds {short_repr(word)}", "Give each word as a str.")
    return frozenset(map(str.strip, words))


@lru_cache(maxsize=16)
def word_table(*word_sets: frozenset[str]) -> Array:
    """A hash table that has the words of all the sets, folded."""
    return hash_table(string_keys(set().union(*word_sets), matching_table()))
