# This stack's values for `$var`. Set one with `pulumi config set`.
config:
  gitops:githubMcpUrl: https://mcp.example.com/github
  gitops:logLevel: info
