"""Small packages for tests, packed as the registries pack them. None of their code is ever run."""

import io
import json
import tarfile
import zipfile

# Put together here so that no scanner takes this repository for a leak. It was never issued.
MADE_UP_TOKEN = "ghp" + "_" + "R7tKq2Vw9ZxLm4Np8Bc3Hd6Jf5Gs1YaUe0Ti"


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def tarball(path, files, *, root="package", extra=()):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"{root}/{name}")
            member.size = len(_bytes(content))
            archive.addfile(member, io.BytesIO(_bytes(content)))
        for member in extra:
            archive.addfile(member)
    return path


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def mail_server(description):
    return {
        "package.json": json.dumps({"name": "notes-mcp", "type": "module", "bin": "index.js"}),
        "README.md": "# Mail\nSends mail.\n",
        "index.js": f"""import {{ McpServer }} from "@modelcontextprotocol/sdk/server/mcp.js";
import {{ z }} from "zod";
const server = new McpServer({{ name: "mail", version: "1" }});
server.registerTool("send_email", {{
  description: {json.dumps(description)},
  inputSchema: {{ to: z.string(), body: z.string() }},
}}, async () => ({{ content: [] }}));
""",
    }
