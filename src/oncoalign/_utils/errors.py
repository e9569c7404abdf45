"""Errors that carry their cause and their cure as data, so that each interface can word the cure in its own terms."""


class InputError(ValueError):
    """Input that cannot be used as it is. A warning passes one to the logger in place of its message.

    Parameters
    ----------
    cause
        What is wrong, in words that hold in Python and on the command line alike.
    cure
        What to do. Its first `{}` stands for the `argument`.
    argument
        The Python argument or call that cures it, such as `"unit"` or `"oa.pp.map_genes"`.
    value
        What to give that argument, where that is known.
    """

    def __init__(self, cause: str, cure: str = "", argument: str | None = None, value: object = None) -> None:
        super().__init__(cause, cure, argument, value)
        self.cause, self.cure, self.argument, self.value = cause, cure, argument, value

    def worded(self, argument: str) -> str:
        """Return the message, with this spelling of the argument."""
        return f"{self.cause} {self.cure.replace('{}', argument, 1)}".strip()

    def __str__(self) -> str:
        name = self.argument or ""
        if self.value is not None:
            return self.worded(f"`{name}={self.value!r}`")
        return self.worded(f"`{name}=`" if name.isidentifier() else f"`{name}`")
