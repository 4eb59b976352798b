# yaml-language-server: $schema=node_modules/pulumi-qoder/dist/rules.schema.json
# The most that any agent, deployment or session may do. `plan` and `apply` refuse a change that breaks a rule.
# Whoever can edit this file can lift a rule, so give it an owner in .github/CODEOWNERS, and require that owner's review:
#   /qoder.rules.yaml @your-org/security
#   /.github/ @your-org/security
rules:
  no-open-shell: # No deployment runs commands unasked while it can reach any host.
    kinds: [deployment]
    deny: { can: Bash, unasked: true, reaches: any }
  # named-tools: { require: { closed_toolsets: true } }
  # budgets: { kinds: [deployment], require: { budget: 20 } }

exceptions:
  # `audit` prints the entry to paste here.
