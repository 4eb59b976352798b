name: minimal
description: One agent that reads code and asks before it runs any.
runtime: nodejs
main: index.ts
