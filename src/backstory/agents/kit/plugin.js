// Backstory's plugin, written by `backstory agents connect` and removed by `backstory agents disconnect`.
import { spawn } from "node:child_process";

const { launcher, agent, seconds } = SETTINGS;
const STOP_SECONDS = 3;
const MAX_REPLY_CHARS = 1 << 20;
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

// Passes an event to Backstory on stdin. Resolves to text that is fenced as recalled memory, or to "".
async function tell(signal, event) {
  signal.throwIfAborted();
  // Only a shell can run the launcher on Windows, where it is a batch file.
  const shell = process.platform === "win32";
  const options = { shell, windowsHide: true, stdio: ["pipe", "pipe", "ignore"] };
  const child = spawn(shell ? `"${launcher}"` : launcher, ["recall", "--hook", agent], options);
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
  const text = reply && JSON.parse(reply).context;
  return typeof text === "string" && FENCED.test(text) ? text : "";
}

// Backstory repeats nothing that the context holds, and hands over again what has dropped out of it.
function recallIds(texts) {
  return texts.join("\n").match(/(?<=<backstory>Backstory recall )rcl_[0-9a-f]{12}/g) ?? [];
}
