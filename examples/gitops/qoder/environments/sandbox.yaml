description: A sandbox that reaches only GitHub and the agents' MCP servers.
config:
  type: cloud
  packages: { apt: [ripgrep], pip: [ruff] }
  setup_script: git config --global advice.detachedHead false
  networking:
    type: allowed_hosts
    allowed_hosts: [github.com]
    allow_mcp_servers: true
    allow_package_managers: false
