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
  return recallIds(entries.filter((entry) => entry.customType === "backstory").map((entry) => entry.content));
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

  const stop = guarded(async (signal, event, ctx) => {
    await tell(signal, { event: "stop", ...about(ctx) });
  }, STOP_SECONDS);
  pi.on("agent_settled", stop);
  pi.on("session_shutdown", stop);
}
