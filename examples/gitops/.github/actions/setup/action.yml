name: Set up
description: Installs Node, Pulumi and the dependencies, pulumi-qoder among them.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 24
        cache: npm
    - uses: pulumi/actions@v7
      with:
        pulumi-version: 3.277.0
    - run: npm ci
      shell: bash
