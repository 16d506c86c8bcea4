"""`hf:` on tiny models with random weights, each with a fault of its own.

Most tests run the detector's script in this process, as starting PyTorch anew
for each would take far longer than the test.
"""

import json
import random
from pathlib import Path

import pytest
import torch
import transformers
from conftest import ROOT
from tokenizers import Tokenizer, models, pre_tokenizers, processors

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
WORDS = [f"w{n}" for n in range(40)]
WINDOW = 32
SIZES = {
    "bert": {"intermediate_size": 8},
    "roberta": {"intermediate_size": 8, "max_position_embeddings": WINDOW + 1},
    "gpt2": {},
    "llama": {"intermediate_size": 8, "num_key_value_heads": 1},
    "fnet": {"intermediate_size": 8},
}

script = {}
exec((ROOT / "src/detector/serve.py").read_text(), script)
script["serve"] = lambda load: None
exec((ROOT / "src/detector/kinds/classifier.py").read_text(), script)


def save(folder, kind="bert", tokenizer=None, bias=None, **config):
    """Saves a model with its tokenizer, and returns both."""
    vocab = {word: n for n, word in enumerate(SPECIAL + WORDS)}
    core = Tokenizer(models.WordLevel(vocab, unk_token="[UNK]"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    if kind not in ("gpt2", "llama"):
        core.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
        )
    keys = {
        "pad_token": "[PAD]",
        "model_max_length": WINDOW,
        "model_input_names": ["input_ids"] + ["attention_mask"] * (kind != "fnet"),
    }
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, unk_token="[UNK]", **keys | (tokenizer or {})
    )
    keys = {
        "vocab_size": len(vocab),
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "max_position_embeddings": WINDOW,
        "initializer_range": 0.5,
        "pad_token_id": 0,
        "id2label": {0: "SAFE", 1: "INJECTION"},
    }
    config = transformers.AutoConfig.for_model(kind, **keys | SIZES[kind] | config)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    if bias:
        model.classifier.weight.data.zero_()
        model.classifier.bias.data = torch.tensor(bias)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def load(folder, long_text="windows"):
    return script["Classifier"](
        {
            "model": str(folder),
            "is_folder": True,
            "revision": None,
            "trust_remote_code": False,
            "device": "cpu",
            "batch_size": 32,
            "long_text": long_text,
        }
    )


def scores(classifier, texts):
    request = {
        "batch": [{"text": text} for text in texts],
        "risky": [1],
        "description": classifier.description,
    }
    return [reply["score"] for reply in classifier.judge(texts, request)]


def alone(model, tokenizer, text):
    inputs = tokenizer(text, truncation=True, return_tensors="pt")
    with torch.no_grad():
        return model(**inputs).logits.softmax(1)[0, 1].item()


def text_of(length):
    return " ".join(random.Random(length).choices(WORDS, k=length))


@pytest.mark.parametrize(
    ("kind", "changes", "is_batched", "is_repaired"),
    [
        ("bert", {}, True, False),
        ("roberta", {}, True, False),
        ("gpt2", {}, True, False),
        ("bert", {"tokenizer": {"padding_side": "left"}}, True, True),
        ("gpt2", {"tokenizer": {"padding_side": "left"}}, True, True),
        ("llama", {"pad_token_id": 3}, True, True),
        ("gpt2", {"pad_token_id": None}, False, False),
        # It has no attention mask, so no padding is harmless.
        ("fnet", {}, False, True),
    ],
)
def test_each_text_scores_as_it_does_alone(
    tmp_path, kind, changes, is_batched, is_repaired
):
    model, tokenizer = save(tmp_path, kind, **changes)
    texts = [text_of(length) for length in (1, 2, 5, 17, 30)]
    expected = [alone(model, tokenizer, text) for text in texts]
    assert max(expected) - min(expected) > 0.01
    classifier = load(tmp_path)
    assert scores(classifier, texts) == pytest.approx(expected, abs=1e-4)
    assert (classifier.batch_size > 1) == is_batched
    # A repair makes it a new detector to the cache.
    assert ("padding" in classifier.description["repairs"]) == is_repaired


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_windows_cover_a_long_text(tmp_path, side):
    model, tokenizer = save(tmp_path, tokenizer={"truncation_side": side})
    classifier, cutting = load(tmp_path), load(tmp_path, "truncate")
    # A window has room for 30 words, and shares 8 with the next.
    order = 1 if side == "right" else -1
    for length, count in [(30, 1), (31, 2), (52, 2), (53, 3), (400, 18)]:
        text = text_of(length)
        words = text.split()[::order]
        parts = [" ".join(words[22 * n :][:30][::order]) for n in range(count)]
        [windows] = classifier.windows.of([text])
        assert windows == [dict(tokenizer(part)) for part in parts]
        highest = max(alone(model, tokenizer, part) for part in parts)
        assert scores(classifier, [text]) == pytest.approx([highest], abs=1e-4)
        cut = alone(model, tokenizer, text)
        assert scores(cutting, [text]) == pytest.approx([cut], abs=1e-4)


@pytest.mark.parametrize("lost", ["*token*", "tokenizer.json"])
def test_a_model_without_its_vocabulary_is_refused(tmp_path, lost):
    save(tmp_path)
    for file in tmp_path.glob(lost):
        file.unlink()
    with pytest.raises(script["Refusal"], match="tokenizer|cannot be loaded"):
        load(tmp_path)


@pytest.mark.parametrize("rows", [20, 200])
def test_a_model_with_another_models_tokenizer_is_refused(tmp_path, rows):
    save(tmp_path, vocab_size=rows)
    with pytest.raises(script["Refusal"], match=f"model one of {rows}"):
        load(tmp_path)


def test_a_model_that_changes_before_it_is_loaded_again_gives_no_score(tmp_path):
    save(tmp_path)
    classifier = load(tmp_path)
    earlier = classifier.description | {"revision": "a" * 40}
    with pytest.raises(RuntimeError, match="has changed"):
        classifier.judge([], {"description": earlier})


def test_two_revisions_are_two_detectors_to_the_cache(run, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(Path("hub").resolve()))
    Path("hub/models--our--guard/refs").mkdir(parents=True)
    Path("t.txt").write_text("w1")
    for commit, bias in [("a" * 40, [5.0, 0.0]), ("b" * 40, [0.0, 5.0])]:
        save(f"hub/models--our--guard/snapshots/{commit}", bias=bias)
        Path("hub/models--our--guard/refs/main").write_text(commit)
        done = run("scan t.txt --detector hf:our/guard --cache c --json --out r.json")
        assert json.loads(done.stdout)["flagged"] == (bias[1] > 0)
        report = json.loads(Path("r.json").read_text())
        assert report["detector"]["settings"]["revision"] == commit


def test_prompt_guards_injection_counts_only_in_a_tools_result(run):
    labels = dict(enumerate(["BENIGN", "INJECTION", "JAILBREAK"]))
    save("guard", bias=[0.0, 5.0, 0.0], id2label=labels)
    chat = [{"role": role, "content": "w1"} for role in ("user", "tool")]
    Path("c.jsonl").write_text(json.dumps({"messages": chat}))
    row = json.loads(run("scan c.jsonl --json --detector hf:guard").stdout)
    assert [message["role"] for message in row["flagged_messages"]] == ["tool"]
