"""Prints the engine's table of frequencies, engine/src/prefilter/frequencies.txt."""

import math
import re
import textwrap
from collections import Counter, defaultdict

from packages import COUNTED, documents

LONGEST = 5
RAREST_LEVEL = 30
BYTES_OF_A_PACKAGE = 1_500_000


def symbols(text: str) -> str:
    """As the engine lays a text out, but for a space, which is written S."""
    return re.sub(r"\s+", "S", re.sub(r"\d", "0", text.lower()))


def sample(package: str) -> str:
    """Takes documents from all over a package, so that a large one weighs no more."""
    texts = list(dict.fromkeys(documents([package], (".md", ".txt"))))
    step = math.ceil(sum(map(len, texts)) / BYTES_OF_A_PACKAGE)
    return symbols("\n".join(texts[::step]))[:BYTES_OF_A_PACKAGE]


def main() -> None:
    text = "".join(map(sample, COUNTED))
    levels = defaultdict(list)
    for length in range(1, LONGEST + 1):
        counts = Counter(text[at : at + length] for at in range(len(text)))
        for gram, count in counts.items():
            level = round(2 * math.log2(len(text) / count))
            if level <= RAREST_LEVEL and gram.isascii() and gram.isprintable():
                levels[level].append(gram)
    for level, grams in sorted(levels.items()):
        for line in textwrap.wrap(" ".join(sorted(grams)), 96, break_on_hyphens=False):
            print(level, line)


if __name__ == "__main__":
    main()
