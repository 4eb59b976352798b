name: Deploy one stack<%title%>
on:
  workflow_call:
    inputs:
      stack:
        type: string
        required: true
      name:
        description: The stack's name without its organization
        type: string
        required: true
      revert:
        type: boolean
        required: true
    secrets:
      QODER_ACCESS_TOKEN:
        required: true
      PULUMI_ACCESS_TOKEN:
        required: true

permissions:
  contents: read

<%#folder%>
defaults:
  run:
    working-directory: "<%.%>"

<%/folder%>
jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      gated: ${{ steps.plan.outputs.gated }}
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          persist-credentials: false
      - uses: ./.github/actions/<%prefix%>setup
      - name: Plan
        id: plan
        env:
          STACK: ${{ inputs.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets.QODER_ACCESS_TOKEN }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        run: |
          code=0
          <%command%> plan --stack "$STACK" --fail-on widening,destroy,code \
            --save-plan "$RUNNER_TEMP/plan.json" --format markdown >> "$GITHUB_STEP_SUMMARY" || code=$?
          case $code in
            0 | 2) echo "gated=false" >> "$GITHUB_OUTPUT" ;;
            3) echo "gated=true" >> "$GITHUB_OUTPUT" ;;
            *) exit "$code" ;;
          esac
          blocked=$(node -p 'String(require(process.argv[1]).blocked)' "$RUNNER_TEMP/plan.json")
          if [ "$blocked" = true ]; then
            echo "::error::This plan breaks a rule or has a removal that is refused, which no approval can lift. See the job's summary."
            exit 3
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: plan-${{ inputs.name }}
          path: ${{ runner.temp }}/plan.json
          overwrite: true

  apply:
    needs: plan
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    # Give the environment <name>-approval required reviewers: GitHub then waits for one.
    environment: ${{ inputs.name }}${{ (needs.plan.outputs.gated != 'false' || inputs.revert) && '-approval' || '' }}
    steps:
      - name: Check the approval
        if: needs.plan.outputs.gated != 'false' || inputs.revert
        working-directory: ${{ runner.temp }}
        env:
          NAME: ${{ inputs.name }}
          GH_TOKEN: ${{ github.token }}
        # An environment without required reviewers lets every job through, so ask GitHub whether anyone approved.
        run: |
          approved=$(gh api "repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/approvals" \
            --jq '.[] | select(.state == "approved") | .environments[].name')
          if ! grep -qixF "$NAME-approval" <<< "$approved"; then
            echo "::error::Nobody approved this plan. Give the environment $NAME-approval required reviewers, or apply from a terminal."
            exit 1
          fi
      - uses: actions/checkout@v7
        with:
          lfs: true
          persist-credentials: false
      - uses: ./.github/actions/<%prefix%>setup
      - uses: actions/download-artifact@v8
        with:
          name: plan-${{ inputs.name }}
          path: ${{ runner.temp }}
      - name: Apply
        env:
          STACK: ${{ inputs.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets.QODER_ACCESS_TOKEN }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          REVERT: ${{ inputs.revert }}
        # Only a run that was started for it undoes a change made in the console, and only one that its plan shows.
        run: |
          flags=(--stack "$STACK" --plan "$RUNNER_TEMP/plan.json" --exact --yes)
          [ "$REVERT" = true ] || flags+=(--on-drift fail)
          <%command%> apply "${flags[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY"
