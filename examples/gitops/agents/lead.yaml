model: ultimate
description: Hands each pull request to the reviewer, and sums up.
system: Delegate the review. Report what must change before a merge.
tools:
  - type: agent_toolset_20260401
    enabled_tools: [Read]
multiagent:
  type: coordinator
  agents:
    - $agent: reviewer
