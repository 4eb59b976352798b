description: Reviews the open pull requests each night.
agent: { $ref: agents/lead }
environment_id: { $ref: environments/sandbox }
vault_ids: [{ $ref: vaults/github }]
schedule: { expression: 0 3 * * *, timezone: UTC }
initial_events:
  - type: user.message
    content: [{ type: text, text: Review the open pull requests. }]
resources:
  - { type: file, file_id: { $ref: files/checklist } }
  - { type: memory_store, memory_store_id: { $ref: memory_stores/notes }, access: read_write }
environment_variables: { LOG_LEVEL: { $var: logLevel } }
budget: { max_credit_cost: 20 }
stacks:
  # Without a schedule, it runs only by hand.
  staging: { schedule: null }
