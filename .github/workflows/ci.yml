# The whole of .ci/run, and the real systems that it only emulates or compiles for.
name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  debian:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y git curl bzip2
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 20 }
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
      - run: ./dev package all
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            dist/wheels
            dist/npm

  packages:
    needs: debian
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, macos-15-intel, ubuntu-24.04, ubuntu-24.04-arm, windows-2025]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    defaults:
      run: { shell: bash, working-directory: tests/packages/programs }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: lua
          create-args: -c conda-forge lua=5.4
          init-shell: bash
      - uses: actions/download-artifact@v5
        with: { name: packages, path: tests/packages/programs/dist }
      - run: pip install cloudpickle && pip install --no-index --find-links dist/wheels polypool
      - run: npm install --prefix . --save-optional ./dist/npm/*.tgz
      - run: micromamba run -n lua python host.py
      - run: micromamba run -n lua node host.mjs

  source:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'macOS'
        run: brew install bash cmake ninja pkgconf libuv msgpack-cxx boost nlohmann-json cli11 lua@5.4
      - if: runner.os == 'macOS'
        run: |
          brew --prefix lua@5.4 | sed 's|$|/bin|' >>"$GITHUB_PATH"
          echo "CMAKE_PREFIX_PATH=$(brew --prefix lua@5.4)" >>"$GITHUB_ENV"
      - run: ./dev demo
      - if: runner.os == 'Linux'
        run: ./dev test core capi node python lua stress

  windows-source:
    runs-on: windows-2025
    timeout-minutes: 45
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v5
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          path-type: inherit
          pacboy: >-
            gcc:p cmake:p ninja:p libuv:p msgpack-cxx:p boost:p nlohmann-json:p cli11:p swig:p
            lua:p gtest:p cmocka:p
      - run: cmake -B build/c -G Ninja -DPOLYPOOL_TESTS=ON && cmake --build build/c
      - run: build/c/tests/core_tests && PATH=$PWD/build/c/runtime/lib:$PATH build/c/tests/capi_tests
