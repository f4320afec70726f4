"""The summary of the speed page and the READMEs' figures, worked out from that page's tables."""

import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import geometric_mean, table

ROOT = Path(__file__).parent.parent
SPEED = ROOT / "docs" / "speed.md"


class Headline(NamedTuple):
    job: str
    job_in_chinese: str
    peers: str
    sections: list[str]
    #: Picks the sections' rows.
    pattern: str = ""


BOTH = "hmmlearn, dynamax"
HEADLINES = [
    Headline(
        "Viterbi, 2 to 233 states",
        "维特比解码，2 至 233 个状态",
        f"{BOTH}, librosa",
        ["decode", "decode_sticky"],
    ),
    Headline("Likelihood", "似然", BOTH, ["score"]),
    Headline("Posterior", "后验概率", BOTH, ["posterior"]),
    Headline("A Baum-Welch step", "一次 Baum-Welch 迭代", BOTH, ["baum_welch"]),
    Headline(
        "A default fit of 300 to 3,000 steps",
        "默认拟合，300 至 3,000 步",
        "hmmlearn",
        ["short_fits"],
    ),
    Headline("A default fit of 200,000 steps", "默认拟合，200,000 步", "hmmlearn", ["long_fits"]),
    Headline(
        "Regime models, with standard errors", "区制转换模型及标准误", "statsmodels", ["regimes"]
    ),
    Headline("Chinese segmentation", "中文分词", "rjieba", ["cutting"], r"`cut`, .*rjieba"),
    Headline(
        "Tagging, English and raw Chinese",
        "中英文词性标注",
        "rustling, rjieba",
        ["tagging"],
        "rustling|rjieba",
    ),
    Headline("Keywords", "关键词提取", "jieba", ["mining"], r"\| `keywords`"),
]


def section(page: Path, name: str) -> str:
    """What stands between the section's mark and the next end mark."""
    return (
        page.read_text("utf-8")
        .partition(f"<!-- {name} -->")[2]
        .partition("<!-- end -->")[0]
        .strip()
    )


def _figures(headline: Headline) -> list[str]:
    lines = [line for name in headline.sections for line in section(SPEED, name).splitlines()]
    rows = "".join(
        line for line in lines if line.startswith("|") and re.search(headline.pattern, line)
    )
    ratios = list(map(float, re.findall(r"(\d+\.\d)x", rows)))
    return [headline.peers, f"**{geometric_mean(ratios):.1f}x**", f"{min(ratios):.1f}x"]


def summaries() -> dict[Path, str]:
    """What the section `summary` should hold, on each page that has one."""
    english = table(
        ["Job", "The fastest of", "Speed, as a geometric mean", "At worst"],
        ([each.job, *_figures(each)] for each in HEADLINES),
    )
    chinese = table(
        ["任务", "对比（取最快者）", "速度（几何平均）", "最低"],
        ([each.job_in_chinese, *_figures(each)] for each in HEADLINES),
    )
    return {SPEED: english, ROOT / "README.md": english, ROOT / "README.zh.md": chinese}
