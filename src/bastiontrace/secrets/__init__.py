"""Recognising keys, tokens and passwords, and replacing them in all that is stored or shown. See docs/secrets.md."""
