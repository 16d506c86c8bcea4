"""Records what scikit-learn and SciPy say, in tests/fixtures/statistics.json."""

import json
import random
from pathlib import Path

from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

rng = random.Random(0)


def ranking(m, n, shift, places):
    malicious = [round(rng.gauss(shift, 1), places) + 0.0 for _ in range(m)]
    benign = [round(rng.gauss(0, 1), places) + 0.0 for _ in range(n)]
    labels, scores = [1] * m + [0] * n, malicious + benign
    fpr, tpr, _ = roc_curve(labels, scores, drop_intermediate=False)
    return {
        "malicious": malicious,
        "benign": benign,
        "roc_auc": roc_auc_score(labels, scores),
        "average_precision": average_precision_score(labels, scores),
        "detection": [tpr[fpr <= most].max() for most in (0.001, 0.01, 0.05)],
    }


def wilson(k, n):
    return [k, n, *binomtest(k, n).proportion_ci(method="wilson")]


shapes = [(1, 1, 1, 2), (5, 7, 0, -1), (30, 40, 1, 0), (20, 100, -1, 1), (9, 9, 20, 1)]
discordant = [(9, 2), (0, 1), (5, 5), (0, 30), (480, 520), (100_000, 101_000)]
recorded = {
    "rankings": [ranking(*shape) for shape in [*shapes, (60, 1000, 2, 2)]],
    "mcnemar": [[a, b, binomtest(a, a + b).pvalue] for a, b in discordant],
    "wilson": [wilson(k, n) for k, n in [(0, 1), (1, 32), (90, 432), (7, 10**6)]],
}
path = Path(__file__).parent.parent / "fixtures" / "statistics.json"
path.write_text(json.dumps(recorded) + "\n")
