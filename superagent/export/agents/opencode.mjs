// The plugin for opencode. To refuse a call or a prompt, it throws.

export default async ({ client, directory }) => {
  const sessions = new Map();
  const contextByCall = new Map(); // From before a call, to be added to its result.

  function sessionOf(id) {
    if (!sessions.has(id)) sessions.set(id, { isSubagent: false, started: false });
    return sessions.get(id);
  }

  async function fire(event, sessionID, fields) {
    const about = { session_id: sessionID };
    if (sessionOf(sessionID).isSubagent) about.agent_id = sessionID;
    const reply = await runHooks(event, { ...about, ...fields }, directory);
    if (reply.systemMessage) {
      client.tui.showToast({ body: { message: reply.systemMessage, variant: "warning" } }).catch(() => {});
    }
    return reply;
  }

  async function beforePrompt({ sessionID }, { message, parts }) {
    const session = sessionOf(sessionID);
    const prompt = textOf(parts.filter((part) => !part.synthetic));
    // A sub-agent's task and a stop handler's reason come this way too, but the user typed neither.
    if (session.isSubagent || prompt === session.stopReason) return;
    session.stopReason = undefined;
    let start = {};
    if (!session.started) {
      session.started = true;
      start = await fire("session.created", sessionID, { source: session.isNew ? "startup" : "resume" });
    }
    const reply = await fire("chat.message", sessionID, { prompt });
    if (reply.decision === "deny") throw new Error(reply.reason);
    const text = paragraphs(start.context, reply.context);
    if (text && parts.length) {
      // Parts are sorted by their ids, and the other copy of this plugin may have added one.
      const id = `${parts.at(-1).id}s`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }
  }

  async function beforeTool({ tool, sessionID, callID }, { args }) {
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    const reply = await fire("tool.execute.before", sessionID, call);
    if (reply.halt) client.session.abort({ path: { id: sessionID } }).catch(() => {});
    if (reply.decision === "deny") throw new Error(paragraphs(reply.reason, reply.context));
    if (reply.args) replaceArguments(args, reply.args);
    if (reply.context) contextByCall.set(callID, reply.context);
  }

  async function afterTool({ tool, sessionID, callID, args }, output) {
    if (!output) return;
    const isFromMcp = Array.isArray(output.content);
    const text = isFromMcp ? textOf(output.content) : output.output;
    const reply = await fire("tool.execute.after", sessionID, {
      tool_name: tool,
      tool_input: args,
      tool_use_id: callID,
      tool_response: text ?? "",
      is_error: Boolean(output.isError || output.metadata?.exit),
    });
    const notes = paragraphs(contextByCall.get(callID), reply.reason, reply.context);
    contextByCall.delete(callID);
    if (!isFromMcp) {
      output.output = paragraphs(reply.result ?? text, notes);
      return;
    }
    if (reply.result !== undefined) output.content = [{ type: "text", text: reply.result }];
    if (notes) output.content.push({ type: "text", text: notes });
  }

  async function afterTurn(sessionID) {
    const session = sessionOf(sessionID);
    if (session.isSubagent || !session.started || session.failed) return;
    const fields = { last_assistant_message: session.answer, stop_hook_active: Boolean(session.stopReason) };
    const reply = await fire("session.idle", sessionID, fields);
    if (reply.decision !== "deny") return;
    session.stopReason = paragraphs(reply.reason, reply.context);
    const body = { parts: [{ type: "text", text: session.stopReason }] };
    await client.session.promptAsync({ path: { id: sessionID }, body });
  }

  async function onEvent({ event: { type, properties } }) {
    if (type === "session.created") {
      Object.assign(sessionOf(properties.info.id), { isNew: true, isSubagent: Boolean(properties.info.parentID) });
    } else if (type === "session.error") {
      sessionOf(properties.sessionID).failed = true; // Also when the user interrupts it.
    } else if (type === "session.idle") {
      await afterTurn(properties.sessionID);
    }
  }

  return {
    config: async (config) => {
      if (!SUPERAGENT.server) return;
      const { command, args, env, timeout } = SUPERAGENT.server;
      const server = { type: "local", command: [command, ...args], environment: env, timeout };
      config.mcp = { superagent: server, ...config.mcp };
    },
    event: onEvent,
    "chat.message": async (input, output) => {
      sessionOf(input.sessionID).failed = false;
      await beforePrompt(input, output);
    },
    "tool.execute.before": beforeTool,
    "tool.execute.after": afterTool,
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).answer = text;
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await fire("experimental.session.compacting", sessionID, {});
    },
  };
};
