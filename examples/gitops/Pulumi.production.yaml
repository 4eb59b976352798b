config:
  gitops:githubMcpUrl: https://mcp.example.com/github
