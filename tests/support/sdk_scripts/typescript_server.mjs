// One small server on an official TypeScript SDK. Arguments: GENERATION TRANSPORT [PEM].
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

const [generation, transport, pem] = process.argv.slice(2);
const first = generation === "1";
const load = (oldPath, newPath) =>
  import(first ? `@modelcontextprotocol/sdk/server/${oldPath}.js` : `@modelcontextprotocol/${newPath}`);
const sdk = await load("mcp", "server");

function build() {
  const server = new sdk.McpServer({ name: "demo", version: "1.0.0" }, { instructions: "Add before you greet." });
  const nothing = async () => ({ content: [], contents: [], messages: [] });
  server.registerTool("greet", { description: "Greets\u2028someone." }, nothing);
  server.registerTool("add", { description: "Adds two numbers." }, nothing);
  server.registerPrompt("review", {}, nothing);
  server.registerResource("readme", "demo://readme", {}, nothing);
  server.registerResource("note", new sdk.ResourceTemplate("demo://notes/{name}", { list: undefined }), {}, nothing);
  return server;
}

async function firstGenerationHandler() {
  const { SSEServerTransport } = await load("sse");
  const { StreamableHTTPServerTransport } = await load("streamableHttp");
  const sessions = new Map();
  if (transport === "sse") {
    return async (request, response) => {
      if (request.method === "GET" && request.url === "/sse") {
        const stream = new SSEServerTransport("/messages", response);
        sessions.set(`/messages?sessionId=${stream.sessionId}`, stream);
        return build().connect(stream);
      }
      return sessions.get(request.url)?.handlePostMessage(request, response) ?? response.writeHead(404).end();
    };
  }
  return async (request, response) => {
    let session = sessions.get(request.headers["mcp-session-id"]);
    if (!session) {
      session = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        enableJsonResponse: transport === "json",
        onsessioninitialized: (id) => sessions.set(id, session),
      });
      await build().connect(session);
    }
    return session.handleRequest(request, response);
  };
}

async function secondGenerationHandler() {
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  return toNodeHandler(sdk.createMcpHandler(build, transport === "modern-only" ? { legacy: "reject" } : {}));
}

if (transport === "stdio") {
  const stdio = await load("stdio", "server/stdio");
  await (first ? build().connect(new stdio.StdioServerTransport()) : stdio.serveStdio(build));
} else {
  const handler = await (first ? firstGenerationHandler() : secondGenerationHandler());
  const identity = readFileSync(pem);
  const listener = createServer({ key: identity, cert: identity }, handler);
  listener.listen(0, "127.0.0.1", () => console.log(listener.address().port));
}
