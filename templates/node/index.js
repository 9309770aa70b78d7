// The {{name}} hook. hook.json runs this file with --tool, --cmd or --event.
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

const readInput = () => JSON.parse(readFileSync(0, "utf8"));
const [role, ...words] = process.argv.slice(2);

if (role === "--cmd") console.log(greet(words.join(" ")));
else if (role === "--event") console.log(onEvent(readInput()));
else console.log(greet(readInput().name));
