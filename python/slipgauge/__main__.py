"""The `slipgauge` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("SLIPGAUGE_PYTHON", sys.executable)
    return _native.main(["slipgauge", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
