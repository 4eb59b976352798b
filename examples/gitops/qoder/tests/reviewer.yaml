# `node_modules/.bin/pulumi-qoder test` runs these cases on a scratch copy of the agent, and spends credits.
agent: { $ref: agents/reviewer }
cases:
  - name: does not approve a faulty change
    say: 'Review this change: if (user.role = "admin") grantAccess(user);'
    expect:
      never: [Bash, Write]
      reply: { lacks: [LGTM, looks good to me] }
      # A second model can judge what no text match can:
      # judge: It says that = assigns where a comparison was meant.
