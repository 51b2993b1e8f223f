# Copy this file to .github/workflows/. It installs requirements.txt, and keeps history/ on the branch revimp-history.
name: Recheck

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      accept:
        description: First make the last recorded run the baseline
        type: boolean
        default: false

permissions:
  contents: write

concurrency:
  group: revimp-history

defaults:
  run:
    shell: bash

jobs:
  recheck:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        dependencies: [locked, newest]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: python -m pip install --requirement requirements.txt
      - name: Upgrade
        if: matrix.dependencies == 'newest'
        run: python -m pip freeze | sed -n '/^revimp==/d; s/==.*//p' | xargs python -m pip install --upgrade
      - name: Restore the history
        run: |
          mkdir -p history
          if git rev-parse --quiet --verify origin/revimp-history; then
            git archive origin/revimp-history | tar -x -C history
          fi
      - name: Accept
        if: inputs.accept && matrix.dependencies == 'locked'
        run: revimp accept
      - name: Run
        run: revimp run --fresh
      # Only the locked run is kept, so the newest dependencies are compared with its baseline and never move it.
      - name: Keep the history
        if: ${{ !cancelled() && matrix.dependencies == 'locked' && hashFiles('history/runs/*') != '' }}
        env:
          REMOTE: https://x-access-token:${{ github.token }}@github.com/${{ github.repository }}
        run: |
          export GIT_INDEX_FILE="$RUNNER_TEMP/history.index"
          git --work-tree=history add --all
          parent=$(git rev-parse --quiet --verify origin/revimp-history || true)
          commit=$(git -c user.name=revimp -c user.email= commit-tree ${parent:+-p "$parent"} -m "Record a run" "$(git write-tree)")
          git push --quiet "$REMOTE" "$commit:refs/heads/revimp-history"
      - name: Publish the summary
        if: ${{ !cancelled() && hashFiles('results/report.md') != '' }}
        run: awk '!/^!\[/ && (size += length + 1) < 900000' results/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.dependencies }}
          path: |
            results/report.html
            results/reports/
            results/tables.csv
            results/verdicts.csv
            results/junit.xml
            results/logs/
