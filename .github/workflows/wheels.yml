# Builds and tests the Python package for every platform. A version tag also publishes it.
# PyPI's trusted publisher names this file and the environment `pypi`, so neither may be renamed.
name: Wheels

on:
  push:
    tags: ["v[0-9]*"]
  pull_request:
    paths:
      - .ci/licences.py
      - .ci/sdist
      - .ci/smoke.py
      - .github/workflows/wheels.yml
      - Cargo.lock
      - pyproject.toml
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Point the README's relative images and links at this commit, for PyPI
        run: |
          repository=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          sed -i -E \
            -e "s|(!\[[^]]*\])\(([^):]+)\)|\1($repository/raw/$GITHUB_SHA/\2)|g" \
            -e "s|\]\(([^):]+)\)|]($repository/blob/$GITHUB_SHA/\1)|g" README.md
      - run: .ci/sdist install
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: |
          if [ ! -f "dist/byzopt-${GITHUB_REF_NAME#v}.tar.gz" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the package is $(ls dist)."
            exit 1
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: dist-source
          path: dist
          if-no-files-found: error

  # Each wheel is built from the source distribution, on the platform that it is for.
  wheel:
    needs: sdist
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: dist-source
      - run: tar xzf byzopt-*.tar.gz --strip-components=1
      - uses: actions/setup-python@v6
        with:
          python-version: "3.10"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --locked --compatibility pypi --out dist
      - name: Test with the oldest Python and NumPy that pyproject.toml allows
        run: |
          python -m pip install --only-binary :all: dist/*.whl numpy==1.23.0
          python .ci/smoke.py
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: Test with the newest
        run: |
          python -m pip install --only-binary :all: dist/*.whl
          python .ci/smoke.py
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  checks:
    if: github.ref_type == 'tag'
    uses: ./.github/workflows/ci.yml

  # Only this job can prove its identity to PyPI, and it runs none of the project's code.
  publish:
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: [sdist, wheel, checks]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
