"""How a service says no. A page shows the message; the API adds the code and the status."""

from http import HTTPStatus


class Refused(Exception):
    """The action conflicts with the present state of things."""

    status = HTTPStatus.CONFLICT

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code, message, field)
        self.code, self.message, self.field = code, message, field

    def __str__(self) -> str:
        return self.message


class Forbidden(Refused):
    """This person may not do it."""

    status = HTTPStatus.FORBIDDEN


class Invalid(Refused):
    """What was entered cannot be accepted."""

    status = HTTPStatus.BAD_REQUEST


def require_reason(reason: str) -> str:
    if not reason.strip():
        raise Invalid("reason_required", "Give a reason: it goes on the record.", field="reason")
    return reason.strip()
