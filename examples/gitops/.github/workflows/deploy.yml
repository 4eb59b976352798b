name: Deploy
on:
  push:
    branches: ["main", "master"]
  workflow_dispatch:
    inputs:
      revert:
        description: Undo changes made in the console, after an approval
        type: boolean

permissions:
  contents: read
  # To read who approved the run.
  actions: read

jobs:
  queue:
    # Only the default branch deploys, even when a run is started by hand.
    if: github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      actions: write
    steps:
      - name: Wait for older runs
        env:
          GH_TOKEN: ${{ github.token }}
        # An older run that is working may finish. One that waits for an approval is cancelled, and this run replaces it.
        # GitHub's `concurrency` cannot tell the two apart.
        run: |
          actions=repos/$GITHUB_REPOSITORY/actions
          while true; do
            older=$(gh api "$actions/workflows/deploy.yml/runs?per_page=100" \
              --jq ".workflow_runs[] | select(.run_number < $GITHUB_RUN_NUMBER and .status != \"completed\") | [.id, .status] | @tsv")
            [ -n "$older" ] || break
            while read -r id status; do
              [ "$status" != waiting ] || gh api --silent --method POST "$actions/runs/$id/cancel" || true
            done <<< "$older"
            sleep 15
          done

  # Every job deploys the same commit, and each waits for the one before it.
  deploy-staging:
    needs: queue
    uses: ./.github/workflows/stack.yml
    with:
      stack: "staging"
      name: "staging"
      revert: ${{ inputs.revert == true }}
    secrets:
      QODER_ACCESS_TOKEN: ${{ secrets.QODER_TOKEN_STAGING }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  deploy-production:
    needs: deploy-staging
    uses: ./.github/workflows/stack.yml
    with:
      stack: "production"
      name: "production"
      revert: ${{ inputs.revert == true }}
    secrets:
      QODER_ACCESS_TOKEN: ${{ secrets.QODER_TOKEN_PRODUCTION }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
