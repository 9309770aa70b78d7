// What every plugin does with an event. `SUPERAGENT` and `fireHooks` stand above this in the exported file.

// Resolves to the hooks' reply. Where they give none, a gate denies and a redactor withholds the result.
async function runHooks(event, fields, cwd) {
  if (!(event in SUPERAGENT.failsClosed)) return {};
  const payload = { hook_event_name: event, cwd, ...fields };
  const { code, stdout, stderr } = await fireHooks(SUPERAGENT.host, payload, { cwd });
  let problem = `the Superagent hooks could not run. ${stderr}`.trim();
  if (code === 0) {
    try {
      return JSON.parse(stdout);
    } catch {
      problem = `the Superagent hooks gave a broken reply. ${stderr}`.trim();
    }
  }
  if (!SUPERAGENT.failsClosed[event]) return { systemMessage: problem };
  if ("tool_response" in fields) return { result: `The result is withheld, as ${problem}` };
  return { decision: "deny", reason: `Blocked: ${problem}` };
}

function paragraphs(...texts) {
  return texts.filter(Boolean).join("\n\n");
}

// The agent keeps the object that it passed, so a rewrite has to change that one.
function replaceArguments(target, args) {
  for (const key of Object.keys(target)) delete target[key];
  Object.assign(target, args);
}

function textOf(parts) {
  const texts = parts.filter((part) => part.type === "text").map((part) => part.text);
  return texts.join("\n");
}
