name: "<%project%>"
description: A Qoder account as files.
runtime:
  name: nodejs
  options:
    typescript: false
main: index.mjs
