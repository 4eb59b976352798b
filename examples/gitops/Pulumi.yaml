name: gitops
description: Agent files, deployed to staging and production by GitHub Actions.
runtime: nodejs
main: index.ts
