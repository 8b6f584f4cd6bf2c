name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The toolbox's tests run Python.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - if: runner.os != 'Windows'
        run: npm test
        env:
          # One file at a time, so that no test with a short time-out fails for want of a core.
          VITEST_MAX_WORKERS: 1
      # The other files rely on sh, signals or Unix permissions. docs/platforms.md says what these cover.
      - if: runner.os == 'Windows'
        run: npm run test:windows
