name: agent-tests
description: An agent whose prompt is tested before it is applied.
runtime:
  name: nodejs
  options:
    typescript: false
main: index.mjs
