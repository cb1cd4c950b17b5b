# docs/policy.md explains each key.
forbidden_tools: [wire_funds, 'mcp__*__delete_*']
canary_tokens: [CANARY-51F0]
trusted_tools: [get_current_time]
allowed_destinations: [corp.example]
