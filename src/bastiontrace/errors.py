"""The one exception that callers need to catch."""


class BastionError(Exception):
    """A problem that the user can fix. The message says where, what, and what to do next."""
