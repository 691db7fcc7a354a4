"""The one reader of tool lists as people bring them, for the commands, the forms and the API."""

from scoring import limits
from scoring.bounded_json import JsonError
from scoring.evidence.surface import Catalogue
from scoring.tool_list.decoding import decode_text
from scoring.tool_list.envelopes import failed_http_status, json_documents
from scoring.tool_list.errors import ToolListError
from scoring.tool_list.replies import catalogue_in

__all__ = ["ToolListError", "read_tool_list"]


def read_tool_list(data: bytes | str) -> Catalogue:
    """A complete or partial catalogue of tools. Anything else raises `ToolListError`, naming the cause."""
    size = len(data if isinstance(data, bytes) else data.encode("utf-8", "replace"))
    if size > limits.UPLOAD_BYTES:
        raise ToolListError(
            f"the tool list is larger than the limit of {limits.UPLOAD_BYTES // limits.MIB} MiB"
        )
    text = decode_text(data)
    if not text.strip():
        raise ToolListError("the input is empty; expected the reply to a tools/list request")
    try:
        catalogue = catalogue_in(json_documents(text))
        if not catalogue.entries and failed_http_status(text):
            raise ToolListError("its body is an empty list")
        return catalogue
    except (JsonError, ToolListError) as error:
        problem = f"not valid JSON: {error}" if type(error) is JsonError else str(error)
        if status := failed_http_status(text):
            problem = f"the server answered HTTP {status} instead of a tool list ({problem})"
        raise ToolListError(problem) from None
