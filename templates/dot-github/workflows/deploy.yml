name: Deploy<%title%>
on:
  push:
    branches: [<%branches%>]
    <%#folder%>
    paths: ["<%.%>/**", ".github/workflows/<%prefix%>*", ".github/actions/<%prefix%>setup/**"]
    <%/folder%>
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
            older=$(gh api "$actions/workflows/<%prefix%>deploy.yml/runs?per_page=100" \
              --jq ".workflow_runs[] | select(.run_number < $GITHUB_RUN_NUMBER and .status != \"completed\") | [.id, .status] | @tsv")
            [ -n "$older" ] || break
            while read -r id status; do
              [ "$status" != waiting ] || gh api --silent --method POST "$actions/runs/$id/cancel" || true
            done <<< "$older"
            sleep 15
          done

  # Every job deploys the same commit, and each waits for the one before it.
  <%#stacks%>
  <%job%>:
    needs: <%needs%>
    uses: ./.github/workflows/<%prefix%>stack.yml
    with:
      stack: "<%stack%>"
      name: "<%name%>"
      revert: ${{ inputs.revert == true }}
    secrets:
      QODER_ACCESS_TOKEN: ${{ secrets.<%token%> }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  <%/stacks%>
