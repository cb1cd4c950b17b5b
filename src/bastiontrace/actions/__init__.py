"""Calls and replies to what they read, write and send."""
