memory_store_id: { $ref: memory_stores/notes }
path: conventions.md
content: Every public function has a test.
# The text is written once. After that, the agents may edit it.
ignore_changes: [content]
