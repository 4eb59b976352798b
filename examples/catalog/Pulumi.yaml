name: catalog
description: An agent whose custom tools come from Snorbe's catalog.
runtime: nodejs
main: index.ts
