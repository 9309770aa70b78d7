// The {{name}} hook. hook.json runs this file with --tool, --cmd or, for events, no flag.
import { readFileSync } from "node:fs";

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

const [role, ...words] = process.argv.slice(2);

if (role === "--cmd") {
  // This runs in the hook's folder. For a typed path: path.resolve(process.env.SUPERAGENT_CWD, words[0])
  console.log(greet(words.join(" ")));
} else {
  // With no flag it follows its input, so `/ih dev` can try the tool or an event.
  const input = JSON.parse(readFileSync(0, "utf8"));
  const isEvent = role !== "--tool" && "event" in input;
  console.log(isEvent ? onEvent(input) : greet(input.name));
}
