name: CI

on:
  push:
    branches: [main]
  pull_request:
  # wheels.yml runs these checks before it publishes.
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian 12 has the version of Coq that the proofs are written for.
    container: rust:1-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          # .ci/release.py reads the releases from the history.
          fetch-depth: 0
      - run: apt-get update && apt-get install --yes python3-venv
      # .ci/workflows installs its linters with micromamba.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
