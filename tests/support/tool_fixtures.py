"""Small tool definitions for tests of classification and scoring."""

from hypothesis import strategies as st

READ_ONLY = {"readOnlyHint": True}
DESTRUCTIVE = {"destructiveHint": True}


def tool(name, description="", inputs="", hints=None, **schemas):
    """`inputs` names free-text inputs, separated by spaces; other keywords give an input's whole schema."""
    properties = {key: {"type": "string"} for key in inputs.split()} | schemas
    definition = {"name": name, "inputSchema": {"type": "object", "properties": properties}}
    return (
        definition
        | ({"description": description} if description else {})
        | ({"annotations": hints} if hints else {})
    )


def one_of(*values):
    return {"type": "string", "enum": list(values)}


_KEYS = ["properties", "type", "enum", "anyOf", "items", "$ref", "action", "command", "format", "description"]
odd_json = st.recursive(
    st.sampled_from([None, True, False, 3, "", "string", "delete", "#/properties/command"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
    max_leaves=12,
)
