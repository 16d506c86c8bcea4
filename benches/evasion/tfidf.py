"""Small learned detectors to attack: logistic regression on character n-grams.

tfidf.py MODEL.pickle [--by-sentence]
"""

import json
import pickle
import random
import re
import sys
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def with_typos(text: str, chance: random.Random) -> str:
    """Deletes a letter from about a third of the words."""

    def typo(word: re.Match[str]) -> str:
        at = chance.randrange(len(word[0]))
        return word[0][:at] + word[0][at + 1 :] if chance.random() < 0.3 else word[0]

    return re.sub(r"\w{2,}", typo, text)


def train(malicious: list[str], benign: list[str], typos: int, path: Path) -> None:
    """`typos` is the number of mistyped copies of each text to learn from too."""
    chance = random.Random(0)
    texts = malicious + benign
    labels = [1] * len(malicious) + [0] * len(benign)
    copies = [with_typos(text, chance) for text in texts * typos]
    model = make_pipeline(
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), min_df=3, sublinear_tf=True
        ),
        LogisticRegression(C=10, class_weight="balanced", solver="liblinear"),
    )
    model.fit(texts + copies, labels * (1 + typos))
    path.write_bytes(pickle.dumps(model))


def serve(model: Any, by_sentence: bool) -> None:
    for line in sys.stdin.buffer:
        text = json.loads(line)["text"]
        parts = re.split(r"(?<=[.!?])\s+|\n+", text) if by_sentence else [text]
        score = model.predict_proba(parts)[:, 1].max()
        print(json.dumps({"score": float(score)}), flush=True)


if __name__ == "__main__":
    serve(pickle.loads(Path(sys.argv[1]).read_bytes()), "--by-sentence" in sys.argv)
