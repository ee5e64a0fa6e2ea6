"""The package's exceptions."""


class RepriseError(Exception):
    """The proxy cannot be started or reached, or has refused a request."""


class Unrecordable(Exception):
    """A value of a recorded tool that replay could not give back as it is."""

    def __init__(self, why: str, advice: str | None = None) -> None:
        super().__init__(why)
        self.advice = advice
