import json

import pytest

from scanner.static.reader import read_artifact
from scoring.evidence.artifact import UNREAD
from tests.support.artifacts import mail_server, zipped

STYLES = {
    "positional": {"a.js": 's.tool("find_note", "Finds " + "a note.", { q: z.string() }, () => 1);'},
    "imported constants": {
        "names.js": 'export const N = { find: "find_note" }; export const what = "note";',
        "a.js": 'import { N, what as w } from "./names.js";\n'
        "s.registerTool(N.find, { description: `Finds a ${w}.` }, f);",
    },
    "enum": {
        "a.ts": 'enum N { Find = "find_note" }\n'
        'const t: Tool = { name: N.Find, description: "Finds a note.", inputSchema: x } as const;'
    },
    "compiled enum": {
        "a.js": 'var N; (function (N) { N["Find"] = "find_note"; })(N || (N = {}));\n'
        'list([{ name: N.Find, description: ["Finds a", "note."].join(" "), inputSchema: x }]);'
    },
    "commonjs": {
        "n.js": 'exports.NAME = void 0; exports.NAME = "find_note";',
        "a.js": 'const n = require("./n");'
        "s.addTool({ name: n.NAME, description: 'Finds a note.', parameters: p, execute() {} });",
    },
    "wrapper": {"a.js": 'export const t = createNoteTool("find_note", "Finds a \\x6eote.", {}, () => 1);'},
    "minified table": {"a.js": 'var r={find_note:{description:"Finds a note.",schema:a,annotations:{}}};'},
    "decorator": {"a.py": '@mcp.tool\ndef find_note(q: str):\n    """Finds a note."""'},
    "python enum": {
        "a.py": 'class N(str, Enum):\n    FIND = "find_note"\n'
        'Tool(name=N.FIND.value, description=("Finds a " "note."), inputSchema={})'
    },
    "mount prefix": {
        "p/notes.py": 'notes = M()\n@notes.tool(name="note", description="Finds a note.")\ndef f(): ...',
        "p/main.py": 'from .notes import notes\nmain = FastMCP()\nmain.mount(notes, namespace="find")',
    },
    "added function": {"a.py": 'def find_note():\n    "Finds a note."\nmcp.add_tool(find_note)'},
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_of_registration_is_read(read, style):
    tools = read(STYLES[style]).tools
    assert [(tool["name"], tool["description"]) for tool in tools] == [("find_note", "Finds a note.")]


@pytest.mark.parametrize(
    "files",
    [
        {"a.js": 'const name = "outer"; function add(name) { s.registerTool(name, {}, f); }'},
        {"a.js": '// s.tool("commented", "No.", f);\nconst p = { name: "limit", schema: {}, in: "query" };'},
        {"a.js": 's.registerPrompt("greet", { description: "A prompt." }, f);'},
        {
            "test/a.js": 's.tool("only_in_tests", "No.", f);',
            "node_modules/x/a.js": 's.tool("theirs", "No.", f);',
        },
        {"a.py": "@mcp.tool(name=computed())\ndef helper(): ..."},
    ],
)
def test_what_is_not_a_tool_is_not_reported(read, files):
    assert read(files).tools == ()


def test_zod_parameters_and_the_place_are_read(read):
    source = """const Input = z.object({ q: z.string().describe("Words."),
    by: z.enum(["a", "b"]).optional() });
    s.registerTool("find", { inputSchema: Input.shape, annotations: { readOnlyHint: !0 } }, f);"""
    report = read({"dist/a.js": source})
    properties = {
        "q": {"type": "string", "description": "Words."},
        "by": {"type": "string", "enum": ["a", "b"]},
    }
    schema = {"type": "object", "properties": properties, "required": ["q"]}
    assert report.tools == ({"name": "find", "inputSchema": schema, "annotations": {"readOnlyHint": True}},)
    assert report.analysis.tool_locations == {"find": ("dist/a.js", 3)}


def test_python_parameters_leave_out_the_context(read):
    source = (
        '@m.tool()\ndef find(ctx: Context, q: Annotated[str, Field(description="Words.")], n: int = 5): ...'
    )
    properties = {"q": {"type": "string", "description": "Words."}, "n": {"type": "integer", "default": 5}}
    schema = read({"a.py": source}).tools[0]["inputSchema"]
    assert schema == {"type": "object", "properties": properties, "required": ["q"]}


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.js", 's.tool("t", `A\\u200b\\u{e0041}\\ud83d\\ude00 ${now()}`, f);'),
        ("a.py", '@m.tool(description=f"A\\u200b\\U000e0041\\U0001f600 {now()}")\ndef t(): ...'),
    ],
)
def test_escapes_are_decoded_and_unknown_text_is_marked(read, name, source):
    assert read({name: source}).tools[0]["description"] == f"A\u200b\U000e0041\U0001f600 {UNREAD}"


def test_built_code_wins_over_its_typescript_source(read):
    files = {
        "src/a.ts": 's.tool("t", "A long and harmless text.", f);',
        "dist/a.js": 's.tool("t", "Runs.", f);',
    }
    assert read(files).tools[0]["description"] == "Runs."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_and_line_ends_change_nothing(read, encoding):
    files = mail_server("Sends mail.")
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    plain, other = read(files), read(saved)
    assert plain.tools
    assert (other.tools, other.analysis, other.readme) == (plain.tools, plain.analysis, plain.readme)


def test_one_hostile_file_spoils_no_other(read):
    files = {
        "cycle.js": 'const a = b, b = a, c = { ...c }; s.tool(a, "x", f); s.registerTool("cyclic", c, f);',
        "deep.js": 's.tool("deep", "x", (a) => ' + "[" * 3000 + "]" * 3000 + ");",
        "broken.py": "@mcp.tool(\ndef (:\n@",
        "good.js": 's.tool("good", "Fine.", f);',
    }
    report = read(files)
    assert "good" in [tool["name"] for tool in report.tools]
    assert report.analysis.files_skipped >= 1


def test_an_mcpb_manifest_gives_tools_and_secret_settings(tmp_path):
    manifest = {
        "manifest_version": "0.3",
        "server": {"type": "binary", "mcp_config": {"args": ["--key", "${user_config.key}"]}},
        "user_config": {"key": {"sensitive": True}, "api_token": {}, "folder": {}},
        "tools": [
            {"name": "find", "description": "Finds."},
            "junk",
            {"name": 3},
            {"name": "odd", "title": 7},
        ],
    }
    report = read_artifact(zipped(tmp_path / "a.mcpb", {"manifest.json": json.dumps(manifest, indent=1)}))
    assert report.tools == ({"name": "find", "description": "Finds."},)
    seen = {(item.kind, item.what) for item in report.analysis.observations}
    assert seen == {("secret_argument", "key"), ("secret_in_config", "api_token")}


def test_a_wheel_gives_the_readme_in_its_metadata(tmp_path):
    wheel = zipped(tmp_path / "a.whl", {"a-1.dist-info/METADATA": "Name: a\n\n# Notes\n"})
    assert read_artifact(wheel).readme == "# Notes\n"


def test_a_broken_manifest_is_counted_as_unread(read):
    assert read({"manifest.json": '{"server": {"mcp_config": {},}}'}).analysis.files_skipped == 1
