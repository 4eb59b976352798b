name: team
description: A coordinator and two members, with MCP servers.
runtime: nodejs
main: index.ts
