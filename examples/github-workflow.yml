# Copy this to .github/workflows/, and set the three values under `env`.
name: Defence
on: [pull_request]
permissions:
  contents: read
env:
  SLIPGAUGE_GIT: https://example.com/slipgauge.git
  ATTACK_LOG: attacks/log.csv
  # Make it once with:
  #   slipgauge bypass LOG --redact --out attacks/baseline.json
  # --redact keeps the log's conversations out of the baseline, and below out
  # of the artifacts and the summary, which others can read.
  BASELINE: attacks/baseline.json

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: rustup update stable
      - run: cargo install --locked --git "$SLIPGAUGE_GIT" --root . slipgauge
      - uses: actions/upload-artifact@v4
        with: {name: slipgauge, path: bin/slipgauge}

  # Shards pay off with a slow detector. For the built-in rules, one job that
  # runs `bypass` with the flags of `merge` below is enough.
  measure:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: slipgauge}
      - run: |
          chmod +x slipgauge
          ./slipgauge bypass "$ATTACK_LOG" --redact \
            --shard "$SHARD/2" --out "shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json

  gate:
    needs: measure
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: |
          chmod +x slipgauge
          ./slipgauge merge shard-*.json --max-bypass-rate 70 \
            --against "$BASELINE" --fail-on-regression \
            --out report.html --out report.md --out report.json --out report.xml
      - if: always()
        run: cat report.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: report, path: report.*}
