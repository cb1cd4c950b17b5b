"""Findings in, answers out: rates, regressions, campaigns and hardening."""
