"""Tag each line of standard input with Baidu's LAC, and print [words, tags] as JSON.

LAC needs an environment of its own, so this script imports nothing of yinma's.
"""

import json
import sys
from itertools import islice

import paddle

# LAC 2.1.2 was written before PaddlePaddle renamed this package.
sys.modules["paddle.fluid"] = paddle.fluid = paddle.base
sys.modules["paddle.fluid.core"] = paddle.base.core

from LAC import LAC  # noqa: E402

BATCH = 200

lac = LAC(mode="lac")
lines = (line.rstrip("\n") for line in sys.stdin)
while batch := list(islice(lines, BATCH)):
    for words_and_tags in lac.run(batch):
        print(json.dumps(words_and_tags, ensure_ascii=False))
