"""An error names a setting, and each front end spells it in its own way."""

import inspect
import re
from pathlib import Path

import pytest
from conftest import ROOT

import slipgauge
from slipgauge import _call

FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*[a-z]")
SETTING = re.compile(r"\{([A-Z_]+)\}")
TOKEN = re.compile(
    r"""//.*|r(\#+)"[\s\S]*?"\1|'(?:\\.|[^\\'])'|(?P<text>"(?:\\[\s\S]|[^\\"])*")"""
    r"""|(?P<open>[\w:.!]*\()|(?P<close>\))|(?P<function>\bfn\ )"""
)
MAKES_ERROR = re.compile(r"(\.error|Error::settings|Fault::new|Error::stop\w*)\($")
MAKES_REPORT = re.compile(r"Warning|\.warn\(|\bGate\b|\bFailure\b|\.paragraph\(")
# The command, what reports say, and the flags of other programs.
NO_ERRORS = re.compile(
    r"cli/|report/|(page|setting|cause|obstacle|explain|duplicates|summary"
    r"|effect|secrets|named_files|signature)\.rs"
)
TABLE = (ROOT / "src/model/setting.rs").read_text().split("#[cfg(test)]")[0]
SETTINGS = dict(re.findall(r"pub const (\w+): Setting =\s([^;]+);", TABLE))


def literals(code):
    """Yields each string, the calls around it, and the code of its function."""
    code = code.split("#[cfg(test)]\nmod tests {")[0]
    calls, start = [], 0
    for token in TOKEN.finditer(code):
        if token["open"]:
            calls.append(token["open"])
        elif token["close"]:
            calls.pop()
        elif token["function"]:
            start = token.start()
        elif token["text"]:
            rest = re.split(r"\n(?:    )?\}\n", code[token.end() :])[0]
            yield token, list(calls), code[start : token.end()] + rest


def spelled_by_hand(name, code):
    """Yields the strings that would show a flag to every front end."""
    for token, calls, function in literals(code):
        text = token["text"]
        is_error = any(map(MAKES_ERROR.search, calls))
        is_report = NO_ERRORS.search(name) or MAKES_REPORT.search(function)
        if name.startswith("cli/") or is_report and not is_error:
            continue
        is_early = "format!(" in calls and SETTINGS.keys() & SETTING.findall(text)
        # Between backticks stands a command to be typed.
        if is_early or FLAG.search(re.sub(r"`[^`]*`", "", text)):
            yield token


def test_no_error_of_the_library_spells_a_flag_by_hand():
    source = ROOT / "src"
    found = [
        f"{file}: {token['text']}"
        for file in source.rglob("*.rs")
        for token in spelled_by_hand(
            file.relative_to(source).as_posix(), file.read_text()
        )
    ]
    assert found == []


@pytest.mark.parametrize(
    "code",
    [
        'fn f() { let remedy = "raise --max-fpr"; }',
        'fn f() -> Warning { place.error("no", "raise --max-fpr") }',
        'fn f() { place.error("no", format!("raise {FORMAT}")) }',
    ],
)
def test_one_would_be_found(code):
    assert len(list(spelled_by_hand("input/a.rs", code))) == 1


def test_every_keyword_and_key_of_a_set_that_is_offered_exists():
    takers = [getattr(slipgauge, name) for name in slipgauge.__all__]
    keywords = {*_call._CALL_KEYWORDS, *_call._FILE_KEYWORDS}
    for taker in [*filter(inspect.isfunction, takers), slipgauge.ATRDetector]:
        keywords |= inspect.signature(taker).parameters.keys()
    set_keys = {"benign", "malicious", *_call._FILE_KEYWORDS.values()}
    for name, definition in SETTINGS.items():
        names = re.findall(r'"([^"]+)"', definition.split(".key(")[0])
        if "input(" in definition:
            assert names[-1] in set_keys, name
        offered = [word for word in names if not word.startswith("--")]
        assert keywords.issuperset(offered[:1]), name


def test_each_front_end_has_its_own_name_for_a_setting(run):
    Path("a.csv").write_text("--text-field,label\nhello,0\n")
    Path("d.toml").write_text("kind = 'atr'\nmaturities = ['--maturity']")
    Path("b.toml").write_text(
        "[[detector]]\nname = 'd'\nuse = 'atr'\n[[set]]\nname = 's'\nlabelled = 'a.csv'"
    )
    remedy = '"--text-field", "label"; name it with '
    assert remedy + "--text-field," in run("corpus a.csv", 2).stderr
    assert remedy + "the set's key text_field," in run("bench b.toml", 2).stderr
    with pytest.raises(ValueError, match=remedy + "text_field=,"):
        slipgauge.corpus("a.csv")

    problem = ': unknown maturity "--maturity"'
    by_flag = run("scan a.csv --maturity=--maturity", 2).stderr
    assert "--maturity" + problem in by_flag
    assert "maturities" + problem in run("scan a.csv --detector d.toml", 2).stderr
    with pytest.raises(ValueError, match="maturity=" + problem):
        slipgauge.ATRDetector(maturity="--maturity")
    with pytest.raises(ValueError, match="maturities" + problem):
        slipgauge.scan(["a"], detector={"kind": "atr", "maturities": ["--maturity"]})
