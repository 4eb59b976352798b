name: nightly-reviewer
description: Reviews a repository's commits every weekday night.
runtime: nodejs
main: index.ts
