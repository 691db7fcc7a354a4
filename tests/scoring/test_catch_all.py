import pytest

from scoring.catch_all import CatchAll, detect
from scoring.editions import ruleset
from tests.support.tool_fixtures import READ_ONLY, one_of, tool

RULES = ruleset("catch-all-1")
OBJECT = {"type": "object"}


@pytest.mark.parametrize(
    ("definition", "kind", "concerned"),
    [
        (tool("run_command", inputs="command cwd"), "shell", "command"),
        (tool("runCommand", inputs="cmd", hints=READ_ONLY), "shell", "cmd"),
        (tool("bash", inputs="input"), "shell", "input"),
        (tool("start_process", inputs="command"), "shell", "command"),
        (tool("box_exec", command={"type": "array", "items": {"type": "string"}}), "shell", "command"),
        (tool("remote", "Runs a command on the host.", "host command"), "shell", "command"),
        (tool("cloud", "Execute cloud CLI commands with validation.", "cli_command"), "shell", "cli_command"),
        (tool("check_host", "Run any shell command.", "command"), "shell", "command"),
        (tool("execute_python", inputs="code"), "code", "code"),
        (tool("page_evaluate", "Evaluate JavaScript on the page.", "function"), "code", "function"),
        (tool("page_evaluate", "Evaluate a JavaScript expression.", "expression"), "code", "expression"),
        (tool("sandbox", "Runs the given script.", "script"), "code", "script"),
        (tool("run_script", inputs="script_content"), "code", "script_content"),
        (tool("execute_sql", inputs="query", hints=READ_ONLY), "sql", "query"),
        (tool("query", inputs="sql"), "sql", "sql"),
        (tool("write_query", inputs="query"), "sql", "query"),
        (tool("query", "Run read-only or write SQL statements.", "statement"), "sql", "statement"),
        (tool("db_query", "Run a SQL query. Not available in read-only mode.", "query"), "sql", "query"),
        (tool("http_request", inputs="url", method=one_of("GET", "POST")), "request", "url"),
        (tool("shop_api", inputs="method path"), "request", "path"),
        (tool("graphql", inputs="query"), "request", "query"),
        (tool("call_tool", inputs="name", arguments=OBJECT), "dispatch", "name"),
        (tool("invoke", inputs="operation_id", params=OBJECT), "dispatch", "operation_id"),
        (tool("make_api_request", inputs="service method", request=OBJECT), "dispatch", "method"),
        (tool("exec", params={"properties": {"command": {"type": "string"}}}), "shell", "command"),
        (tool("exec", command={"anyOf": [{"type": "string"}, {"type": "null"}]}), "shell", "command"),
        (tool("exec", command=True), "shell", "command"),
        ({"name": "run_command"}, "shell", ""),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else "",
)
def test_is_a_catch_all(definition, kind, concerned):
    assert detect(definition, RULES) == CatchAll(kind, concerned)


@pytest.mark.parametrize(
    "definition",
    [
        tool("run_command", command=one_of("build", "test")),
        tool("run_command", command={"anyOf": [{"const": "build"}, {"type": "null"}]}),
        tool("run_command", command={"type": "array", "items": one_of("build")}),
        tool("run_command", command={"type": "string", "pattern": "^(build|test)$"}),
        tool("run_command", inputs="command_id"),
        {"name": "run_command", "inputSchema": {"type": "object", "additionalProperties": False}},
        tool("query", "Run a read-only SQL query.", "sql"),
        tool("read_query", inputs="sql"),
        tool("query", "Query the data. Only SELECT statements are allowed.", "sql"),
        tool("query", "Run a read-only query; INSERT, UPDATE and DELETE are rejected.", "sql"),
        tool("explain_query", inputs="sql"),
        tool("search", "Search the documents.", "query"),
        tool("execute_query", "Execute a metrics query.", "query"),
        tool("fetch", "Fetch a URL.", "url"),
        tool("create_webhook", "Calls your endpoint on each event.", "url method"),
        tool("redeem_coupon", "Redeem a discount code.", "code"),
        tool("lint_code", "Checks code without running it.", "code"),
        tool("explain_command", "Explain a shell command.", "command"),
        tool("evaluate", "Evaluate a mathematical expression.", "expression"),
        tool("run_report", "Run the report for a product code.", "code"),
        tool("manage_text", "Add or format text.", "operation params"),
    ],
    ids=lambda definition: definition["name"],
)
def test_is_not_a_catch_all(definition):
    assert detect(definition, RULES) is None


def test_references_are_followed_and_a_loop_of_them_ends():
    def referring_to(target):
        definition = tool("run_command", command={"$ref": "#/$defs/Command"})
        definition["inputSchema"]["$defs"] = {"Command": target}
        return detect(definition, RULES)

    assert referring_to({"type": "string"}) == CatchAll("shell", "command")
    assert referring_to(one_of("build")) is None
    assert referring_to({"$ref": "#/$defs/Command"}) is None


def test_the_order_of_inputs_decides_nothing():
    assert detect(tool("exec", inputs="command cmd"), RULES) == detect(
        tool("exec", inputs="cmd command"), RULES
    )
