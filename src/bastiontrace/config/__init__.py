"""Policy, rules, vocabulary and limits: YAML in, typed records out."""
