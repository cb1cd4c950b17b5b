"""Offline forensics for prompt-injected AI agents, over whole corpora of traces."""
