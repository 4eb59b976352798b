name: Audit
on:
  schedule:
    - cron: "47 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { stack: "staging", token: QODER_TOKEN_STAGING }
          - { stack: "production", token: QODER_TOKEN_PRODUCTION }
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Audit the account
        env:
          STACK: ${{ matrix.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets[matrix.token] }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PRIVATE: ${{ github.event.repository.private }}
        # A high finding or a broken rule (3) and a part of the account that cannot be read (1) both fail the run.
        # Anyone can read a public repository's runs, so there the report is discarded.
        run: |
          [ "$PRIVATE" = true ] && report=$GITHUB_STEP_SUMMARY || report=/dev/null
          node_modules/.bin/pulumi-qoder audit --stack "$STACK" --fail-on high --format markdown >> "$report"
