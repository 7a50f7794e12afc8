"""JSON-RPC in which every request gets an answer. pygls only logs those that it cannot read or no longer serves."""

from __future__ import annotations

from typing import Any, NamedTuple

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol


class _Refused(NamedTuple):
    """A message that is not passed on. A notification has no `id`, and gets no answer."""

    id: int | str | None
    code: types.ErrorCodes
    reason: str


class Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Called for each object of a message's JSON, the outermost last."""
        method = data.get("method")
        if "jsonrpc" not in data or "method" not in data:
            return super().structure_message(data)
        if not isinstance(method, str):
            return _Refused(data.get("id"), types.ErrorCodes.InvalidRequest, "`method` must be a string")
        if method not in (types.INITIALIZE, types.EXIT) and self._workspace is None:
            return _Refused(data.get("id"), types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
        if method != types.EXIT and self._shutdown:
            return _Refused(data.get("id"), types.ErrorCodes.InvalidRequest, "the server is shut down")
        if (kind := self.get_message_type(method)) is None:
            return super().structure_message(data)
        try:
            return self._converter.structure(data, kind)
        except Exception:  # Each of the protocol's converters fails in a way of its own.
            return _Refused(data.get("id"), types.ErrorCodes.InvalidParams, f"these are not the params of `{method}`")

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, _Refused):
            super().handle_message(message)
        elif message.id is not None:
            self._send_response(message.id, error=types.ResponseError(message.code, message.reason))
