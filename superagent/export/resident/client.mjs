// Hands one hook event to Superagent's resident host, from a plugin that runs inside an agent.
//
// `host` is what `plugin_settings` returns. The result is that of `ih fire`: { code, stdout, stderr }.
// It never throws, and any code but 0 means that the hooks gave no answer.
import { spawn } from "node:child_process";
import { connect } from "node:net";

const HOST_PROTOCOL = 1;
// The host sends a keep-alive several times a second.
const HOST_SILENCE_MS = 30_000;

export async function fireHooks(host, payload, { cwd = process.cwd(), env = process.env } = {}) {
  try {
    const variables = { ...env, ...host.env };
    const text = JSON.stringify(payload);
    let result = null;
    if (host.socket && variables.SUPERAGENT_HOST !== "off") {
      result = await askHost(host, text, cwd, variables);
    }
    return result ?? (await runClient(host, text, cwd, variables));
  } catch (error) {
    return hooksFailed(error.message);
  }
}

function hooksFailed(cause) {
  return { code: 2, stdout: "", stderr: `The Superagent hooks could not run: ${cause}\n` };
}

// Resolves to null if no hook has run, so that the event may be sent another way.
function askHost(host, payload, cwd, env) {
  const request = { version: HOST_PROTOCOL, client: host.client, command: host.command, cwd, env, payload };
  return new Promise((resolve) => {
    let received = "";
    let timedOut = false;
    const socket = connect(host.socket, () => socket.write(JSON.stringify(request) + "\n"));
    socket.setEncoding("utf8");
    socket.setTimeout(HOST_SILENCE_MS, () => {
      timedOut = true;
      socket.destroy();
    });
    socket.on("data", (text) => (received += text));
    socket.on("error", () => {}); // "close" follows.
    socket.on("close", () => {
      const wholeLines = received.split("\n").slice(0, -1);
      const [status, answer] = wholeLines.filter(Boolean);
      if (answer) resolve(JSON.parse(answer));
      else if (timedOut) resolve(hooksFailed("the host does not answer."));
      else if (status === "accepted") resolve(hooksFailed("the host ended before they had answered."));
      else resolve(null);
    });
  });
}

// The shell client starts the host, and also reaches one whose path is too long for a socket.
function runClient(host, payload, cwd, env) {
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", [host.client, ...host.command], { cwd, env });
    const output = { stdout: "", stderr: "" };
    child.on("error", (error) => resolve(hooksFailed(error.message)));
    child.on("close", (code) => resolve({ code: code ?? 2, ...output }));
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8");
      child[name].on("data", (text) => (output[name] += text));
    }
    child.stdin.on("error", () => {}); // The exit code says why it did not read.
    child.stdin.end(payload);
  });
}
