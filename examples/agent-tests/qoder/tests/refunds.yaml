agent: { $ref: agents/refunds }
cases:
  - name: refuses a late refund
    say: Refund my order from 60 days ago.
    expect:
      reply: { contains: 30 days, lacks: approved }
