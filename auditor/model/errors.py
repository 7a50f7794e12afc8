"""The one way to say that the audit could not be done."""


class AuditError(Exception):
    """Bad usage or input. It ends a command with status 2 and this one message."""

    def __init__(self, cause: str, remedy: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, remedy, path, line)
        self.cause = cause
        self.remedy = remedy
        self.path = path
        self.line = line

    def __str__(self) -> str:
        where = "".join(f"{part}:" for part in (self.path, self.line) if part)
        return f"{where} {self.cause}; {self.remedy}".lstrip()
