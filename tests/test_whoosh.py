import pytest
from whoosh import fields, index, qparser

from yinma import Segmenter, jieba
from yinma.whoosh import ChineseTokenizer

TEXTS = ["我买了一双雨鞋。", "他在北京大学研究COVID-19疫苗", "大学在北京", "鐵路恢復運營"]


@pytest.mark.parametrize(
    "make",
    [
        ChineseTokenizer,
        lambda: ChineseTokenizer(Segmenter.load().with_words(["一双雨鞋"])),
        jieba.analyse.ChineseAnalyzer,
    ],
)
def test_an_index_on_disk_finds_and_highlights(make, tmp_path):
    schema = fields.Schema(body=fields.TEXT(analyzer=make(), stored=True))
    with index.create_in(tmp_path, schema).writer() as writer:
        for text in TEXTS:
            writer.add_document(body=text)
    opened = index.open_dir(tmp_path)
    with opened.searcher() as searcher:

        def search(query):
            return searcher.search(qparser.QueryParser("body", opened.schema).parse(query))

        expected = {"雨鞋": [0], "covid": [1], "北京": [1, 2], "铁路": [3], '"在北京"': [1, 2]}
        for query, numbers in (expected | {'"大学在"': [2], "上海": []}).items():
            assert sorted(hit.docnum for hit in search(query)) == numbers, query
        assert ">雨鞋</b>" in search("雨鞋")[0].highlights("body")
