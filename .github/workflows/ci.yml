name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  every-check:
    name: Every check, on Debian
    runs-on: ubuntu-24.04
    # Ubuntu has Chromium only as a snap, which cannot read the tests' directories.
    container: rust:1.100-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: rustup component add clippy rustfmt
      - run: scripts/test

  binary:
    name: Binary for ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux, runner: ubuntu-22.04, program: glyphtoy }
          - { system: macos, runner: macos-14, program: glyphtoy }
          - { system: windows, runner: windows-2022, program: glyphtoy.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: "1.100"
    steps:
      # Tests compare text, so its line ends must stay as they are in the repository.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --release --locked -- -D warnings
      - name: Test what needs no OpenGL, which these runners lack
        run: >-
          cargo test --release --locked --lib --
          --skip gpu:: --skip worker:: --skip live:: --skip ui:: --skip fuzzing::
      - run: cargo build --release --locked
      - name: Bake a letter
        run: target/release/glyphtoy bake shaders/letter-a.glsl --uniform iGlyph -o letter.png
      - name: Pack it with its licenses
        run: |
          mkdir glyphtoy
          cp target/release/${{ matrix.program }} README.md LICENSE-MIT LICENSE-APACHE glyphtoy
          cp assets/fonts/OFL.txt glyphtoy/LICENSE-FONTS
          cp assets/math/OFL.txt glyphtoy/LICENSE-MATH-FONT
          tar czf glyphtoy-${{ matrix.system }}.tar.gz glyphtoy
      - uses: actions/upload-artifact@v4
        with:
          name: glyphtoy-${{ matrix.system }}
          path: glyphtoy-${{ matrix.system }}.tar.gz
