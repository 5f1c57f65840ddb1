name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  examples:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        bazel: [7.7.1, 8.x, 9.0.0]
    runs-on: ${{ matrix.os }}
    env:
      USE_BAZEL_VERSION: ${{ matrix.bazel }}
      # Git Bash would take //... for a path.
      MSYS2_ARG_CONV_EXCL: "*"
    defaults:
      run:
        shell: bash
        working-directory: examples
    steps:
      - uses: actions/checkout@v4
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - run: bazelisk build //deploy:overlay
      - run: bazelisk test //...

  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: 1.26.8
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/check
        shell: bash -el {0}
      # Users get the release's programs, which the steps above do not test as processes.
      - run: tools/check archive kube patched
        shell: bash -el {0}
