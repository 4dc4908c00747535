// A recall travels with the prompt it was made for, so it lasts through resuming and forking.
function recall(signal, { session, parent, holds, ...rest }) {
  if (!parent) return tell(signal, { event: "prompt", session, holds, ...rest });
  return holds.length ? "" : tell(signal, { event: "subagent", session: parent, cwd: rest.cwd, holds });
}

// A handler that throws refuses the call, so only a hold may.
function refusing(handler) {
  const quiet = guarded(handler);
  return async (...args) => {
    const reason = await quiet(...args);
    if (reason) throw new Error(reason);
  };
}

function withoutUndone(messages, revert, idOf) {
  const undone = messages.findIndex((message) => idOf(message) === revert?.messageID);
  return undone < 0 ? messages : messages.slice(0, undone);
}

// In 1.x a compaction leaves its summary, and the turns from `tail_start_id` on.
function sinceCompaction(messages) {
  const summary = messages.findLast(({ info }) => info.summary === true && !info.error);
  if (!summary) return messages;
  const request = messages.find(({ info }) => info.id === summary.info.parentID);
  const first = request?.parts.find((part) => part.tail_start_id)?.tail_start_id ?? summary.info.id;
  return messages.slice(messages.findIndex(({ info }) => info.id === first));
}

// OpenCode 1.x
async function server({ client, directory }) {
  // Listing a session's messages brings all its tool output too, so it is done only when turns have gone.
  const held = new Map();

  async function holdsOf(info) {
    if (!held.has(info.id) || info.revert) {
      const { data } = await client.session.messages({ path: { id: info.id } });
      const messages = sinceCompaction(withoutUndone(data, info.revert, (message) => message.info.id));
      const textOf = (part) => (part.synthetic ? part.text : (part.state?.output ?? part.state?.error));
      held.set(info.id, recallIds(messages.flatMap((message) => message.parts).map(textOf)));
    }
    return held.get(info.id);
  }

  const isHeadless = (info) => info.permission?.some((rule) => rule.permission === "question" && rule.action === "deny");

  const situation = (session) => async () => {
    const { data: info } = await client.session.get({ path: { id: session } });
    const cwd = info.directory ?? directory;
    return { session, parent: info.parentID, cwd, headless: isHeadless(info), holds: await holdsOf(info) };
  };

  return {
    "tool.execute.before": refusing(async (signal, { tool, sessionID }, { args }) => {
      const reason = await beforeTool(signal, tool, args, situation(sessionID));
      held.get(sessionID)?.push(...recallIds([reason]));
      return reason;
    }),

    "tool.execute.after": guarded(async (signal, { tool, sessionID, args }, result) => {
      if (typeof result.output !== "string") return;
      const error = result.metadata?.exit && result.output;
      const text = await afterTool(signal, sessionID, tool, args, error, situation(sessionID));
      if (text) result.output += `\n\n${text}`;
      held.get(sessionID)?.push(...recallIds([text]));
    }),

    "chat.message": guarded(async (signal, { sessionID }, { message, parts }) => {
      const { data: info } = await client.session.get({ path: { id: sessionID } });
      const holds = await holdsOf(info);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const text = await recall(signal, {
        session: sessionID,
        parent: info.parentID,
        cwd: info.directory ?? directory,
        prompt: typed.map((part) => part.text).join("\n"),
        headless: isHeadless(info),
        holds,
      });
      // OpenCode refuses an id of another form, and orders parts by id.
      const id = parts.map((part) => part.id).sort().at(-1);
      if (!text || !id) return;
      parts.push({ id: `${id}z`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      holds.push(...recallIds([text]));
    }),

    event: guarded(async (signal, { event: { type, properties } }) => {
      const session = properties.sessionID ?? properties.info?.id;
      const turnsGone = ["session.compacted", "session.deleted", "message.removed"].includes(type);
      if (turnsGone || properties.info?.revert) held.delete(session);
      if (type === "session.idle") await tell(signal, { event: "stop", session, cwd: directory });
    }, STOP_SECONDS),
  };
}

// OpenCode 2.x. It may run as a service, so the process's directory says nothing.
async function setup(signal, ctx) {
  // What 1.x handed over became a synthetic message when 2.x took the session over. A reply has its tools' results.
  const textOf = (message) =>
    message.type === "assistant" ? JSON.stringify(message) : message.type === "synthetic" ? message.text : message.metadata?.backstory;

  const situation = (sessionID) => async () => {
    const [info, all] = await Promise.all([ctx.session.get({ sessionID }), ctx.session.context({ sessionID })]);
    const messages = withoutUndone(all, info.revert, (message) => message.id);
    const cwd = (info.location ?? ctx.location).directory;
    return { session: sessionID, parent: info.parentID, cwd, holds: recallIds(messages.map(textOf)) };
  };

  const onCall = (signal, { tool, input, sessionID }) => beforeTool(signal, tool, input, situation(sessionID));

  const onResult = async (signal, event) => {
    const { tool, input, sessionID, result } = event;
    if (!result?.content) return;
    const parts = Array.isArray(result.content) ? result.content : [{ type: "text", text: result.content }];
    const error = result.metadata?.exit && parts.map((part) => part.text).join("\n");
    const text = await afterTool(signal, sessionID, tool, input, error, situation(sessionID));
    if (text) event.result = { ...result, content: [...parts, { type: "text", text: `\n\n${text}` }] };
  };

  const onPrompt = async (signal, event) => {
    const text = await recall(signal, { ...(await situation(event.sessionID)()), prompt: event.prompt.text });
    if (text) event.metadata = { ...event.metadata, backstory: text };
  };

  // Metadata is stored with a prompt but not sent, so each request needs it added.
  const onRequest = (signal, { messages }) => {
    for (const { role, metadata, content } of messages) {
      if (role !== "user" || typeof metadata?.backstory !== "string") continue;
      const text = `\n\n${metadata.backstory}`;
      if (!content.some((part) => part.text === text)) content.push({ type: "text", text });
    }
  };

  const onIdle = async (signal, { sessionID }) => {
    await tell(signal, { event: "stop", session: sessionID, cwd: ctx.location.directory });
  };

  await ctx.session?.hook?.("context", guarded(onRequest));
  await ctx.session?.hook?.("prompt", guarded(onPrompt));
  await ctx.session?.hook?.("experimental.idle", guarded(onIdle, STOP_SECONDS));
  await ctx.tool?.hook?.("execute.before", refusing(onCall));
  await ctx.tool?.hook?.("execute.after", guarded(onResult));
  // Otherwise the tools are offered only inside scripts. Early 1.x would refuse this key in the shared file.
  await ctx.mcp?.transform?.((servers) => {
    for (const [name, config] of servers.list()) if (name === "backstory") config.codemode ??= false;
  });
}

// Early releases call whatever a plugin exports, and do not start if that is an object. 2.x takes only an object.
const isEarly = process.execArgv.some((flag) => /^--user-agent=opencode\/(0|1\.\d)\./.test(flag));

export default isEarly ? server : { id: "backstory", server, setup: guarded(setup) };
