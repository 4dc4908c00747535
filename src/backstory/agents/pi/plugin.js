function about(ctx) {
  return {
    session: ctx.sessionManager.getSessionId(),
    transcript: ctx.sessionManager.getSessionFile(),
    cwd: ctx.cwd,
    headless: !ctx.hasUI,
  };
}

function held({ sessionManager }) {
  const entries = sessionManager.buildContextEntries?.() ?? sessionManager.getBranch();
  const textOf = ({ customType, content, message }) =>
    customType === "backstory" ? content : message?.role === "toolResult" ? message.content?.at?.(-1)?.text : "";
  return recallIds(entries.map(textOf));
}

export default function (pi) {
  // `before_agent_start` has the prompt only after skills and templates have been expanded.
  let input;
  pi.on("input", (event) => {
    input = event;
  });

  pi.on(
    "before_agent_start",
    guarded(async (signal, event, ctx) => {
      const typed = input;
      input = undefined;
      if (typeof event.prompt !== "string") return undefined;
      const content = await tell(signal, {
        event: "prompt",
        ...about(ctx),
        prompt: typed?.text ?? event.prompt,
        machine_made: typed?.source === "extension",
        holds: held(ctx),
      });
      return content ? { message: { customType: "backstory", content, display: false } } : undefined;
    }),
  );

  const situation = (ctx) => () => ({ ...about(ctx), holds: held(ctx) });
  pi.on(
    "tool_call",
    guarded(async (signal, { toolName, input }, ctx) => {
      const reason = await beforeTool(signal, toolName, input, situation(ctx));
      return reason ? { block: true, reason } : undefined;
    }),
  );
  pi.on(
    "tool_result",
    guarded(async (signal, { toolName, input, content, isError }, ctx) => {
      const error = isError && content.map((part) => part.text).join("\n");
      const text = await afterTool(signal, about(ctx).session, toolName, input, error, situation(ctx));
      return text ? { content: [...content, { type: "text", text }] } : undefined;
    }),
  );

  const stop = guarded(async (signal, event, ctx) => {
    await tell(signal, { event: "stop", ...about(ctx) });
  }, STOP_SECONDS);
  pi.on("agent_settled", stop);
  pi.on("session_shutdown", stop);
}
