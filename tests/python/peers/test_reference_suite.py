"""The tests of textattack-detection-atr, with only the import changed."""

import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from xml.etree import ElementTree

from conftest import ROOT, need

# Each expects a text to outlast a millisecond, which depends on the machine.
TIMED = {"test_timeout_is_recorded_not_swallowed", "test_total_budget_stops_the_sweep"}


def test_only_those_fail_that_the_manual_explains(tmp_path):
    sdist = os.environ.get("REFERENCE_SDIST")
    need(sdist, "REFERENCE_SDIST, which scripts/test-peers sets")
    with tarfile.open(sdist) as archive:
        for member in archive:
            if re.search(r"/tests/test_\w+\.py$", member.name):
                text = archive.extractfile(member).read().decode()
                changed = text.replace(
                    "from textattack_detection_atr", "from slipgauge"
                )
                assert "textattack_detection_atr" not in changed
                (tmp_path / Path(member.name).name).write_text(changed)
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--junitxml=results.xml"], cwd=tmp_path
    )

    cases = list(ElementTree.parse(tmp_path / "results.xml").iter("testcase"))
    not_passed = {case.get("name") for case in cases if len(case)}
    manual = (ROOT / "docs/results.md").read_text()
    assert not_passed - TIMED == set(
        re.findall(r"^\| `(test_\w+)`", manual, re.MULTILINE)
    )
    assert len(cases) == 36
