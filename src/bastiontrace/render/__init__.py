"""Findings as text, JSON, SARIF and HTML. Renderers only format."""
