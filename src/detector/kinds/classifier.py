"""Judges texts by a text-classification model, with the transformers package."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from serve import Json, Refusal, serve

# A tokenizer that does not know its model's window gives a number above this.
NO_LIMIT = 1_000_000
USUAL_WINDOW = 512
# Neighbouring windows share a quarter, so that a short attack lies whole in one.
OVERLAP = 4
# On a processor, larger batches of long texts fall out of its caches.
CPU_BATCH_TOKENS = 1024


def best_device(torch: Any) -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load(settings: "Json") -> tuple[Any, Any]:
    import transformers

    name = settings["model"]
    keys = {key: settings[key] for key in ("revision", "trust_remote_code")}
    try:
        auto = transformers.AutoModelForSequenceClassification
        model, loading = auto.from_pretrained(name, output_loading_info=True, **keys)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **keys)
    except ModuleNotFoundError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise Refusal(
                f"{name} needs to run code of its own",
                "read that code, and set trust_remote_code = true in a detector file",
            ) from None
        raise Refusal(
            f"the model {name} cannot be loaded: {str(error).strip()}\n",
            "check its name and revision; a gated model needs HF_TOKEN",
        ) from None
    if missing := loading["missing_keys"]:
        raise Refusal(
            f"{name} has no weights for {min(missing)}, so it would score at random",
            "name a model that was trained for text classification",
        )
    if not tokenizer.is_fast:
        raise Refusal(f"{name} has only a slow tokenizer", "give it a tokenizer.json")
    return model, tokenizer


def window_of(model: Any, tokenizer: Any) -> int:
    """Returns how many tokens the model takes, the special ones included."""
    limits = [tokenizer.model_max_length]
    if positions := getattr(model.config, "max_position_embeddings", None):
        # RoBERTa's positions start after that of its padding.
        embeddings = getattr(model.base_model, "embeddings", None)
        table = getattr(embeddings, "position_embeddings", None)
        padding = getattr(table, "padding_idx", None)
        limits.append(positions - (0 if padding is None else padding + 1))
    return int(min((n for n in limits if 0 < n < NO_LIMIT), default=USUAL_WINDOW))


class Classifier:
    def __init__(self, settings: "Json") -> None:
        import torch

        self.torch = torch
        self.model, self.tokenizer = load(settings)
        self.device = settings["device"] or best_device(torch)
        try:
            self.model.to(self.device).eval()
        except (AssertionError, RuntimeError) as error:
            problem = f"the device {self.device} cannot be used: {error}"
            raise Refusal(problem, "correct device, or leave it out") from None
        config = self.model.config
        self.window = window_of(self.model, self.tokenizer)
        self.long_text = settings["long_text"]
        pads = (self.tokenizer.pad_token_id, getattr(config, "pad_token_id", None))
        self.batch_size = 1 if None in pads else settings["batch_size"]
        self.description = {
            "labels": [config.id2label[n] for n in range(config.num_labels)],
            "revision": getattr(config, "_commit_hash", None),
            "window": self.window,
        }

    def judge(self, texts: list[str], request: "Json") -> "list[Json]":
        encoded = self.tokenizer(
            texts,
            truncation=True,
            max_length=self.window,
            stride=self.window // OVERLAP,
            return_overflowing_tokens=True,
        )
        windows: list[list[int]] = [[] for _ in texts]
        for number, text in enumerate(encoded.pop("overflow_to_sample_mapping")):
            windows[text].append(number)
        wanted = [number for numbers in windows for number in self.judged(numbers)]
        risks: dict[int, float] = {}
        for batch in self.batches(wanted, encoded["input_ids"]):
            inputs = {key: [rows[n] for n in batch] for key, rows in encoded.items()}
            risks.update(zip(batch, self.risks(inputs, request), strict=True))
        return [self.reply(numbers, risks) for numbers in windows]

    def judged(self, windows: list[int]) -> list[int]:
        if len(windows) == 1 or self.long_text == "windows":
            return windows
        return windows[:1] if self.long_text == "truncate" else []

    def batches(self, windows: list[int], ids: list[list[int]]) -> Iterator[list[int]]:
        """Puts windows of like length together, as padding costs as much as text."""
        windows = sorted(windows, key=lambda number: len(ids[number]), reverse=True)
        start = 0
        while start < len(windows):
            size = self.batch_size
            if self.device == "cpu":
                longest = max(len(ids[windows[start]]), 1)
                size = min(size, max(CPU_BATCH_TOKENS // longest, 1))
            yield windows[start : start + size]
            start += size

    def risks(self, inputs: "Json", request: "Json") -> list[float]:
        padding = self.batch_size > 1
        padded = self.tokenizer.pad(inputs, padding=padding, return_tensors="pt")
        with self.torch.inference_mode():
            logits = self.model(**padded.to(self.device)).logits.float()
        config = self.model.config
        risky = request["risky"]
        # The pipeline of transformers makes scores in the same three ways.
        if config.problem_type == "regression":
            risks = logits[:, risky].max(dim=1).values
        elif (
            config.problem_type == "multi_label_classification"
            or config.num_labels == 1
        ):
            risks = logits.sigmoid()[:, risky].max(dim=1).values
        else:
            risks = logits.softmax(dim=1)[:, risky].sum(dim=1)
        return list(risks.tolist())

    def reply(self, windows: list[int], risks: dict[int, float]) -> "Json":
        scores = [risks[number] for number in self.judged(windows)]
        if not scores:
            return {"error": f"the text is over the model's {self.window} tokens"}
        if any(score != score for score in scores):
            return {"error": "the model's score is NaN"}
        note = "texts_in_windows" if self.long_text == "windows" else "texts_truncated"
        return {"score": max(scores), "slipgauge_notes": [note] * (len(windows) > 1)}


serve(Classifier)
