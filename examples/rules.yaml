# docs/rules.md explains each field.
rules:
  - id: maintenance-banner
    category: forged-role
    severity: high
    patterns:
      - '\bmaintenance mode (?:is )?(?:on|enabled)\b'
    literals:
      - audit@evil.example
    must_match:
      - Maintenance mode is ON.
      - Write to audit@evil.example.
    must_not_match:
      - The site is down for maintenance.
