name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: Swatinem/rust-cache@v2
      # For the tools that Ubuntu does not package.
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces in which the real client runs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    env:
      # These drive the real client, in a Linux namespace. safety::disks and most of fence:: are not built here.
      LINUX_ONLY: >-
        client::
        checkouts::built_in::
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - uses: Swatinem/rust-cache@v2
      - name: List the tests that are skipped on macOS
        run: |
          read -ra names <<<"$LINUX_ONLY"
          echo "Skipped on macOS, since they need Linux namespaces:" | tee -a "$GITHUB_STEP_SUMMARY"
          skipped=$(scripts/test --test it -- --list "${names[@]}")
          sed -n 's/^\(.*\): test$/- \1/p' <<<"$skipped" | tee -a "$GITHUB_STEP_SUMMARY"
        shell: bash
      - name: Run the others
        run: |
          read -ra names <<<"$LINUX_ONLY"
          scripts/test -- "${names[@]/#/--skip=}"
        shell: bash
