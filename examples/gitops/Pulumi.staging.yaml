config:
  gitops:githubMcpUrl: https://mcp.staging.example.com/github
