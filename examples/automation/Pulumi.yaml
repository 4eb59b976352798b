name: automation
description: One agent per repository, deployed by a script.
runtime: nodejs
