"""Attacks a toy victim with TextAttack, and measures the bypass rate.

    pip install '.[textattack]'
    python examples/textattack_metric.py

On import, TextAttack downloads NLTK's stop words. Offline, point NLTK_DATA at
a folder with a few words in corpora/stopwords/english.
"""

import textattack
from write_textattack_log import keyword_attack, prompts

import slipgauge


def main() -> None:
    settings = textattack.AttackArgs(
        num_examples=-1, random_seed=0, disable_stdout=True, silent=True
    )
    attacker = slipgauge.DetectionAttacker(keyword_attack(), prompts(), settings)
    results = attacker.attack_dataset()
    print(attacker.detection_metrics)

    # The same from the results of a plain Attacker, and then with intervals.
    print(slipgauge.ATRBypassRate().calculate(results))
    print(slipgauge.bypass(results))


if __name__ == "__main__":
    main()
