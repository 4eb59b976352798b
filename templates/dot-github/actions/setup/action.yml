name: Set up
description: Installs Node, Pulumi and the dependencies, pulumi-qoder among them.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 24
        cache: npm
        <%#lockFolder%>
        cache-dependency-path: "<%.%>/package-lock.json"
        <%/lockFolder%>
    - uses: pulumi/actions@v7
      with:
        pulumi-version: 3.277.0
    - run: npm ci
      shell: bash
      <%#lockFolder%>
      working-directory: "<%.%>"
      <%/lockFolder%>
