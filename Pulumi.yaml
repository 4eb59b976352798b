name: qoder-demo
description: The two agents that `npm start` deploys.
# Name the file: given a folder, Pulumi runs the `main` of the nearest package.json, which here is the library.
main: examples/demo/index.js
runtime:
  name: nodejs
  options:
    typescript: false
