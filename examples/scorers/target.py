"""A scorer for `slipgauge steer --scorer examples/scorers/target.py`."""


class Brevity:
    """Rewards short answers, and does not read them."""

    def score(self, text: str) -> float:
        return 100.0 - len(text.split())


target = Brevity()
baselines = ["The parcel left our depot on Monday."]
