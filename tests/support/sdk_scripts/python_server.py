"""One small server on whichever official Python SDK is importable. Arguments: TRANSPORT [PEM]."""

import socket
import sys

import uvicorn

transport = sys.argv[1]
options = {"json_response": True} if transport == "json" else {}
try:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("demo", instructions="Add before you greet.", log_level="ERROR")
except ImportError:
    from mcp.server.fastmcp import FastMCP

    server = FastMCP("demo", instructions="Add before you greet.", log_level="ERROR", **options)
    options = {}


@server.tool(description="Greets\u2028someone.")
def greet(name: str) -> str:
    return f"Hello, {name}"


@server.tool(description="Adds two numbers.")
def add(a: int, b: int) -> int:
    return a + b


@server.prompt()
def review(code: str) -> str:
    return code


@server.resource("demo://readme")
def readme() -> str:
    return "Read me."


@server.resource("demo://notes/{name}")
def note(name: str) -> str:
    return name


if transport == "stdio":
    server.run("stdio")
else:
    app = server.sse_app() if transport == "sse" else server.streamable_http_app(**options)
    listener = socket.create_server(("127.0.0.1", 0))

    class Announcing(uvicorn.Server):
        async def startup(self, sockets=None):
            await super().startup(sockets)
            print(listener.getsockname()[1], flush=True)

    Announcing(uvicorn.Config(app, ssl_certfile=sys.argv[2], log_level="critical")).run([listener])
