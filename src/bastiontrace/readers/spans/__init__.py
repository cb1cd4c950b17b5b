"""Telemetry: a tree of spans, whose model calls each repeat the history so far."""
