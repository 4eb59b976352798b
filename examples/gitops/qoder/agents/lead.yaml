name: Release lead
description: Reads the day's pull requests, and has each one reviewed.
model: { id: ultimate, effort: high }
system: Hand each pull request to the reviewer, and sum up what it finds.
mcp_servers:
  - { name: github, url: { $var: githubMcpUrl } }
tools:
  allow: [Read, Grep, mcp__github__list_pull_requests]
  ask: [mcp__github__add_issue_comment]
skills:
  - $ref: skills/style
multiagent:
  type: coordinator
  agents:
    - $ref: agents/reviewer
metadata: { team: platform }
stacks:
  staging: { model: lite }
