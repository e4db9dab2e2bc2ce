"""The one exception that stepcot raises on purpose."""


class StepcotError(ValueError):
    """Bad input or a missing resource. The message is one sentence, fit to show to a user."""
