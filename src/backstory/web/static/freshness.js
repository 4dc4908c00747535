// Keeps the line on freshness true while a page stays open. What is being read or typed is never replaced unasked.
{
  const PAUSE = 2000;
  const part = (id, page = document) => page.getElementById(id);
  const shown = part("freshness").dataset.revision;
  let isTouched = false;
  addEventListener("input", () => (isTouched = true));
  part("show-new").addEventListener("click", () => location.reload());

  function stop(cause) {
    part("freshness").dataset.state = "behind";
    part("freshness").textContent = cause;
  }

  async function look() {
    const response = await fetch("/freshness").catch(() => null);
    if (!response) return stop("Not up to date: Backstory has stopped.");
    const parts = new DOMParser().parseFromString(await response.text(), "text/html");
    const [state, progress] = ["freshness", "progress"].map((id) => part(id, parts));
    if (!state) return stop("Not up to date: you are signed out.");
    part("freshness").replaceWith(state);
    part("show-new").hidden = state.dataset.revision === shown;
    if (progress || isTouched) part("progress")?.replaceWith(progress ?? "");
    else if (part("progress")) location.reload();
  }

  async function keepLooking() {
    if (!document.hidden) await look().catch(() => {}); // an answer that broke off is asked for again
    setTimeout(keepLooking, PAUSE);
  }
  setTimeout(keepLooking, PAUSE);
}
