"""The one family of errors that users see."""


class UserError(Exception):
    """A problem that the user can mend. The message says where, what, and what to do, as plain text."""
