# A nightly pass. Copy it to .github/workflows/, and set the variable and the secret that it names.
name: symaudit
on:
  schedule: [{cron: "0 3 * * *"}]
  workflow_dispatch:
concurrency: symaudit
jobs:
  watch:
    runs-on: ubuntu-latest
    env: {SYMAUDIT_HOME: ~/symaudit}
    steps:
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - run: pip install torch --index-url https://download.pytorch.org/whl/cpu
      - run: pip install "git+$SYMAUDIT_GIT_URL"
        env: {SYMAUDIT_GIT_URL: "${{ vars.SYMAUDIT_GIT_URL }}"}
      - uses: actions/cache/restore@v4
        with: {path: ~/symaudit, key: "symaudit-${{ github.run_id }}", restore-keys: symaudit-}
      - run: symaudit watch --author my-lab --config all --split all --publish pr --fail-on changed
        env: {HF_TOKEN: "${{ secrets.HF_TOKEN }}"}
      # Also after a failure, or the same change would fail the job every night.
      - uses: actions/cache/save@v4
        if: always()
        with: {path: ~/symaudit, key: "symaudit-${{ github.run_id }}"}
