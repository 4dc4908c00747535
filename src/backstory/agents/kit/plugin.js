// Backstory's plugin, written by `backstory agents connect` and removed by `backstory agents disconnect`.
import { spawn } from "node:child_process";

const { launcher, agent, seconds } = SETTINGS;
const STOP_SECONDS = 3;
const MAX_REPLY_CHARS = 1 << 20;
const TOOLS = /^(bash|shell|powershell|read|edit|multiedit|write|patch|apply_patch)$/;
const SHELLS = /^(bash|shell|powershell)$/;
const FENCED = /^<backstory>Backstory recall rcl_[^]*<\/backstory>$/;

// The agents wait for a handler for ever, and one that throws can cost the user their prompt.
function guarded(handler, limit = seconds) {
  return async (...args) => {
    const deadline = new AbortController();
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, limit * 1000)));
    try {
      return await Promise.race([handler(deadline.signal, ...args), late]);
    } catch {
      return undefined;
    } finally {
      clearTimeout(timer);
      deadline.abort();
    }
  };
}

// Passes an event to Backstory on stdin. Each part of the answer is text that is fenced as recalled memory, or "".
async function ask(signal, event) {
  signal.throwIfAborted();
  // Only a shell can run the launcher on Windows, where it is a batch file. Node warns of a shell with arguments.
  const shell = process.platform === "win32";
  const options = { shell, windowsHide: true, stdio: ["pipe", "pipe", "ignore"] };
  const words = ["recall", "--hook", agent];
  const child = shell ? spawn(`"${launcher}" ${words.join(" ")}`, options) : spawn(launcher, words, options);
  const reply = await new Promise((resolve, reject) => {
    let output = "";
    child.on("error", reject).on("close", () => resolve(output));
    signal.addEventListener("abort", () => {
      child.kill("SIGKILL");
      child.stdout?.destroy();
      reject(signal.reason);
    });
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      if ((output += chunk).length > MAX_REPLY_CHARS) reject(new RangeError("The reply is too long."));
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  });
  const { context, refuse } = JSON.parse(reply || "{}");
  const fenced = (text) => (typeof text === "string" && FENCED.test(text) ? text : "");
  return { context: fenced(context), refuse: fenced(refuse) };
}

async function tell(signal, event) {
  return (await ask(signal, event)).context;
}

// By session, what was recalled before a tool call. It reaches the model with the next result.
const waiting = new Map();

// Resolves to the reason for a hold, or to "". `about` gives the session's part of the event.
async function beforeTool(signal, tool, input, about) {
  if (!TOOLS.test(tool)) return "";
  const event = await about();
  const pending = () => waiting.get(event.session) ?? [];
  const holds = [...event.holds, ...recallIds(pending())];
  const machine_made = Boolean(event.parent); // the call is a sub-agent's
  const { context, refuse } = await ask(signal, { ...event, event: "before_tool", tool, input, holds, machine_made });
  if (context) waiting.set(event.session, [...pending(), context]);
  return refuse;
}

// Resolves to the text to add to a result. `error` is the output of a command that failed.
async function afterTool(signal, session, tool, input, error, about) {
  const texts = waiting.get(session) ?? [];
  waiting.delete(session);
  if (error && SHELLS.test(tool)) {
    const event = await about();
    const holds = [...event.holds, ...recallIds(texts)];
    const failure = { event: "tool_failed", tool, input, error, holds, machine_made: Boolean(event.parent) };
    texts.push(await tell(signal, { ...event, ...failure }).catch(() => ""));
  }
  return texts.filter(Boolean).join("\n");
}

// Backstory repeats nothing that the context holds, and hands over again what has dropped out of it.
function recallIds(texts) {
  return texts.join("\n").match(/(?<=<backstory>Backstory recall )rcl_[0-9a-f]{12}/g) ?? [];
}
