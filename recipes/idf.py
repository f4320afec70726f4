"""Count the bundled IDF tables over the open text, with the bundled segmenter and tokenizer."""

import random
from collections.abc import Iterator
from pathlib import Path

from common import parse_options

from yinma import IDF
from yinma.io.text import read_lines

# The collections hold sentences and paragraphs, so runs of lines stand in for documents.
DOCUMENT_CHARACTERS = {"zh": 300, "en": 1_000}
# Without a limit, the words of a few large collections would seem common everywhere.
MOST_DOCUMENTS = 1_000
MIN_DOCUMENTS = 2


def documents(collection: Path, length: int) -> Iterator[str]:
    document = ""
    for line in dict.fromkeys(read_lines(collection)):
        document += line + "\n"
        if len(document) >= length:
            yield document
            document = ""


def main() -> None:
    options = parse_options(__doc__)
    for language, length in DOCUMENT_CHARACTERS.items():
        texts = []
        for collection in sorted((options.data / f"open/{language}-text").glob("*.gz")):
            found = list(documents(collection, length))
            texts += random.Random(0).sample(found, min(len(found), MOST_DOCUMENTS))
        idf = IDF.count(texts, min_texts=MIN_DOCUMENTS)
        rounded = {word: round(weight, 2) for word, weight in idf.items()}
        path = options.output / f"idf-{language}.txt.gz"
        IDF(rounded, unseen=round(idf.unseen, 2)).save(path)
        print(f"{path}: {len(idf):,} words of {len(texts):,} documents")


if __name__ == "__main__":
    main()
