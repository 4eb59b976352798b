vault_id: { $ref: vaults/github }
auth:
  type: static_bearer
  mcp_server_url: { $var: githubMcpUrl }
  # In each stack: pulumi config set --secret githubToken
  token: { $var: githubToken }
