// The extension for pi.

export default function (pi) {
  const contextByCall = new Map(); // From before a call, to be added to its result.
  let contextForPrompt = "";
  let answer = "";
  let failed = false;
  let wasSentBack = false;

  function tell(ctx, text) {
    if (ctx.hasUI) ctx.ui.notify(text, "warning");
    else console.error(text);
  }

  async function fire(event, ctx, fields) {
    const about = { session_id: ctx.sessionManager.getSessionId(), model: ctx.model?.id };
    const reply = await runHooks(event, { ...about, ...fields }, ctx.cwd);
    if (reply.systemMessage) tell(ctx, reply.systemMessage);
    return reply;
  }

  if (SUPERAGENT.server) {
    try {
      pi.registerMcpServer("superagent", SUPERAGENT.server);
    } catch {
      // The other copy of this extension has registered it, or this pi has no MCP. The guards still load.
    }
  }

  pi.on("session_start", async (event, ctx) => {
    if (event.reason === "reload") return;
    const reply = await fire("session_start", ctx, { source: event.reason === "new" ? "clear" : event.reason });
    contextForPrompt = reply.context;
  });

  pi.on("input", async (event, ctx) => {
    if (event.source === "extension") return;
    wasSentBack = false;
    const reply = await fire("input", ctx, { prompt: event.text });
    if (reply.decision === "deny") {
      tell(ctx, reply.reason);
      return { action: "handled" };
    }
    contextForPrompt = paragraphs(contextForPrompt, reply.context);
  });

  pi.on("before_agent_start", async () => {
    const content = contextForPrompt;
    contextForPrompt = "";
    if (content) return { message: { customType: "superagent", content, display: false } };
  });

  pi.on("tool_call", async (event, ctx) => {
    const call = { tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId };
    const reply = await fire("tool_call", ctx, call);
    const reason = paragraphs(reply.reason, reply.context);
    if (reply.decision === "deny") return { block: true, reason, terminate: reply.halt };
    if (reply.args) replaceArguments(event.input, reply.args);
    if (reply.decision === "ask") {
      if (!ctx.hasUI) return { block: true, reason: paragraphs(reason, "Denied, as nobody can answer.") };
      const question = paragraphs(reply.reason, JSON.stringify(event.input));
      if (!(await ctx.ui.confirm(`Allow ${event.toolName}?`, question))) {
        return { block: true, reason: "The user declined this call." };
      }
    }
    if (reply.context) contextByCall.set(event.toolCallId, reply.context);
  });

  pi.on("tool_result", async (event, ctx) => {
    const reply = await fire("tool_result", ctx, {
      tool_name: event.toolName,
      tool_input: event.input,
      tool_use_id: event.toolCallId,
      tool_response: textOf(event.content),
      is_error: event.isError,
    });
    const notes = paragraphs(contextByCall.get(event.toolCallId), reply.reason, reply.context);
    contextByCall.delete(event.toolCallId);
    if (reply.result === undefined && !notes) return;
    const content = reply.result === undefined ? [...event.content] : [{ type: "text", text: reply.result }];
    if (notes) content.push({ type: "text", text: notes });
    return { content };
  });

  pi.on("agent_end", async (event) => {
    const last = event.messages.findLast((message) => message.role === "assistant");
    answer = textOf(last?.content ?? []);
    failed = last?.stopReason === "error";
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    if (failed) return;
    const fields = { last_assistant_message: answer, stop_hook_active: wasSentBack };
    const reply = await fire("agent_before_settle", ctx, fields);
    if (reply.decision !== "deny") return;
    wasSentBack = true;
    const content = paragraphs(reply.reason, reply.context);
    const entry = { type: "custom_message", customType: "superagent", content, display: true };
    return { entries: [...event.entries, entry], continue: true };
  });

  pi.on("session_before_compact", async (event, ctx) => {
    await fire("session_before_compact", ctx, { trigger: event.reason === "manual" ? "manual" : "auto" });
  });

  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await fire("session_shutdown", ctx, {});
  });
}
