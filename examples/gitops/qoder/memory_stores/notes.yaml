description: What earlier reviews have taught about this code.
# The agents' memories cannot be made again, so Pulumi must not delete the store.
protect: true
