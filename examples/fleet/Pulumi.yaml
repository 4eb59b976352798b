name: fleet
description: One agent per customer, sharded over several stacks. worker.mjs holds the program.
runtime: nodejs
