# Runs the smoke scale on real macOS and FreeBSD, and uploads each run. The machines are virtual and shared:
# trust their sizes and block traces, and not their times. Each job goes on after a failed step, and ends with
# a summary page of the manual's unconfirmed assumptions. Each step has a time limit, so that the page comes.
name: macOS and FreeBSD

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

# Naming the shell turns pipefail on.
defaults:
  run:
    shell: bash

jobs:
  macos:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-26, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: mkdir checks
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Set up
        id: setup
        timeout-minutes: 30
        run: ./run exec fslab doctor scale=smoke 2>&1 | tee checks/setup.log
      - name: Try the unconfirmed assumptions
        id: assumptions
        if: ${{ !cancelled() }}
        timeout-minutes: 40
        run: ./run test tests/platforms/test_macos.py --tb=line --junitxml=checks/junit.xml 2>&1 | tee checks/assumptions.log
      - name: Try each kind of volume
        id: probe
        if: ${{ !cancelled() }}
        timeout-minutes: 30
        run: ./run exec fslab doctor --probe scale=smoke 2>&1 | tee checks/probe.log
      - name: Measure, and build the paper
        id: measure
        if: ${{ !cancelled() }}
        timeout-minutes: 120
        run: ./run --config scale=smoke 2>&1 | tee checks/measure.log
      - name: Test
        id: test
        if: ${{ !cancelled() }}
        timeout-minutes: 120
        run: ./run test 2>&1 | tee checks/test.log
      - name: Summarize
        if: ${{ !cancelled() }}
        env:
          STEPS: ${{ toJSON(steps) }}
        run: python3 scripts/platform_summary.py docs/setup.md macos checks >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run-${{ matrix.runner }}
          path: |
            checks
            results/run
            results/claims.csv
            results/paper.pdf
            results/units/**/errors.log
            logs

  # The pipeline stays on the Linux runner and measures the virtual machine over ssh, as from a laptop.
  freebsd:
    strategy:
      fail-fast: false
      matrix:
        release: ["14", "15"]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: mkdir checks
      - name: Start FreeBSD, which the action makes reachable as `ssh freebsd`
        id: start
        timeout-minutes: 30
        uses: vmactions/freebsd-vm@v1
        with:
          release: ${{ matrix.release }}
          copyback: false
          run: |
            set -e
            kldload -n zfs
            pw useradd bench -m
            install -d -o bench -m 700 ~bench/.ssh
            install -o bench -m 600 ~root/.ssh/authorized_keys ~bench/.ssh/
            truncate -s 4g /var/tank.img
            zpool create tank /var/tank.img
            zfs create tank/bench
            zfs allow -u bench create,destroy,mount,mountpoint,userprop,compression,recordsize,atime,primarycache,release tank/bench
            sysctl vfs.usermount=1
      - name: Set up
        id: setup
        if: ${{ !cancelled() }}
        timeout-minutes: 30
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends latexmk texlive-latex-recommended \
            texlive-latex-extra texlive-fonts-recommended texlive-pictures
          ./run exec fslab doctor scale=smoke target=freebsd 2>&1 | tee checks/setup.log
      - name: Try the unconfirmed assumptions
        id: assumptions
        if: ${{ !cancelled() }}
        timeout-minutes: 40
        env:
          FSLAB_TEST_FREEBSD: freebsd
        run: ./run exec python -m pytest tests/platforms/test_freebsd.py --tb=line --junitxml=checks/junit.xml 2>&1 | tee checks/assumptions.log
      - name: Try each kind of volume
        id: probe
        if: ${{ !cancelled() }}
        timeout-minutes: 30
        run: ./run exec fslab doctor --probe scale=smoke target=freebsd study.mail.dataset=tank/bench 2>&1 | tee checks/probe.log
      - name: Measure, and build the paper
        id: measure
        if: ${{ !cancelled() }}
        timeout-minutes: 90
        run: ./run --config scale=smoke target=freebsd 2>&1 | tee checks/measure.log
      - name: Measure in a dataset, as a delegated user
        id: delegated
        if: ${{ !cancelled() }}
        timeout-minutes: 60
        run: |
          mkdir delegated && cd delegated
          ../run measure --config scale=smoke target=bench@freebsd studies=mail,compression \
            study.mail.dataset=tank/bench study.compression.dataset=tank/bench 2>&1 | tee ../checks/delegated.log
          grep -q '^timed-dataset,' results/run/compression_reads.csv
          grep -q ',dataset,' results/run/mail_times.csv
      - name: Summarize
        if: ${{ !cancelled() }}
        env:
          STEPS: ${{ toJSON(steps) }}
        run: python3 scripts/platform_summary.py docs/setup.md freebsd checks >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run-freebsd-${{ matrix.release }}
          path: |
            checks
            results/run
            results/claims.csv
            results/paper.pdf
            results/units/**/errors.log
            logs
            delegated/results/run
