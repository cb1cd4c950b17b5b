"""Traces, findings and the columns of their tables."""
