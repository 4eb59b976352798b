# This stack's values for `$var`. Set one with `pulumi config set`.
config:
  gitops:githubMcpUrl: https://mcp.staging.example.com/github
  gitops:logLevel: debug
