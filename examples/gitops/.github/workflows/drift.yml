name: Drift
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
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
      - name: Look for drift
        env:
          STACK: ${{ matrix.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets[matrix.token] }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PRIVATE: ${{ github.event.repository.private }}
        # Drift (2) and a service that cannot be read (1) both fail the run.
        # Anyone can read a public repository's runs, so there the report is discarded.
        run: |
          [ "$PRIVATE" = true ] && report=$GITHUB_STEP_SUMMARY || report=/dev/null
          node_modules/.bin/pulumi-qoder drift --account --stack "$STACK" --format markdown >> "$report"
      - name: Check the tool catalogs
        # This runs after drift too, and only once `catalog --update` has written the lock.
        if: ${{ !cancelled() }}
        env:
          STACK: ${{ matrix.stack }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PRIVATE: ${{ github.event.repository.private }}
          # Add a line for each MCP server that needs a token, as for one named crm:
          # QODER_MCP_TOKEN_CRM: ${{ secrets.QODER_MCP_TOKEN_CRM }}
        # A changed list (2) and a server that cannot be read (1) both fail the run.
        run: |
          [ -f qoder.lock.json ] || exit 0
          [ "$PRIVATE" = true ] && report=$GITHUB_STEP_SUMMARY || report=/dev/null
          node_modules/.bin/pulumi-qoder catalog --check --stack "$STACK" --format markdown >> "$report"
