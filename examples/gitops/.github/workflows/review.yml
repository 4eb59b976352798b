name: Review
on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  plan:
    # A plan runs the branch's program with the stack's credentials, which forks and Dependabot do not get.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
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
      - name: Plan
        env:
          STACK: ${{ matrix.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets[matrix.token] }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        # Exit code 2 means that there are changes.
        run: |
          code=0
          node_modules/.bin/pulumi-qoder plan --stack "$STACK" --format markdown \
            > "$RUNNER_TEMP/report.md" 2> "$RUNNER_TEMP/errors.txt" || code=$?
          cat "$RUNNER_TEMP/errors.txt" >&2
          [ "$code" -eq 2 ] || exit "$code"
      - name: Test
        env:
          STACK: ${{ matrix.stack }}
          QODER_ACCESS_TOKEN: ${{ secrets[matrix.token] }}
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        # This spends credits, up to about the budget. Without --allow-live, no shell, web or MCP call runs.
        run: |
          find qoder/tests -name '[_.]*' -prune -o -print 2> /dev/null | grep -qE '\.(ya?ml|json)$' || exit 0
          code=0
          node_modules/.bin/pulumi-qoder test --stack "$STACK" --changed --budget 50 --format markdown \
            > "$RUNNER_TEMP/tests.md" || code=$?
          [ -s "$RUNNER_TEMP/tests.md" ] || printf '### Agent tests\n\nThey could not run. The log says why.\n' > "$RUNNER_TEMP/tests.md"
          cat "$RUNNER_TEMP/tests.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$code"
      - name: Comment
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}
        env:
          STACK: ${{ matrix.stack }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # Each stack has one comment, which a hidden first line identifies, and each push rewrites it.
        # The report has names and prompts in it, so it travels as a file and never through the shell.
        run: |
          mark="<!-- pulumi-qoder review $STACK -->"
          echo "$mark" > comment.md
          if [ -s report.md ]; then
            cat report.md >> comment.md
          else
            run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
            printf '### The plan for `%s` failed\n\n[The run](%s) has the whole log.\n\n' "$STACK" "$run" >> comment.md
            [ ! -s errors.txt ] || head -n 60 errors.txt | cut -c 1-1000 | sed 's/^/    /' >> comment.md
          fi
          if [ -s tests.md ]; then
            # Beside a long plan, only the totals fit in a comment. The run's summary has the rest.
            echo >> comment.md
            if [ "$(cat comment.md tests.md | wc -c)" -le 65536 ]; then cat tests.md; else head -n 3 tests.md; fi >> comment.md
          fi
          issues=repos/$GITHUB_REPOSITORY/issues
          ids=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq ".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/$(head -n 1 <<< "$ids")" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
