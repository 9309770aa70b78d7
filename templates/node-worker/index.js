// The {{name}} hook, as a worker: it stays alive, and answers each line of stdin with one line.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

function greet(name) {
  return `Hello, ${name || "world"}!`;
}

function onEvent(payload) {
  // To block a call, answer with a decision:
  // if (payload.event === "pre_tool" && payload.toolName === "bash") {
  //   return JSON.stringify({ decision: "deny", reason: "No shell in this project." });
  // }
  return `saw ${payload.event} ${payload.toolName ?? payload.name}`; // Plain text goes to the journal.
}

const handlers = {
  tool: (args) => greet(args.name),
  // This runs in the hook's folder. For a typed path: path.resolve(process.env.SUPERAGENT_CWD, words[0])
  command: (words) => greet(words.join(" ")),
  event: onEvent,
};

// A request also has the `name` of its tool, command or event.
async function answer({ id, kind, input }) {
  try {
    return { id, exit: 0, stdout: await handlers[kind](input), stderr: "" };
  } catch (error) {
    return { id, exit: 1, stdout: "", stderr: String(error?.stack ?? error) };
  }
}

if (process.argv[2] === "--dev") {
  // `/ih dev` runs the tool or an event once, with test-payload.json on stdin.
  const input = JSON.parse(readFileSync(0, "utf8"));
  const kind = "event" in input ? "event" : "tool";
  console.log(await handlers[kind](input));
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await answer(JSON.parse(line))));
  }
}
