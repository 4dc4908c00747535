// Conveniences of a session's page: copying its commands, finding a match, and folds that outlast Back.
{
  const all = (selector) => [...document.querySelectorAll(selector)];

  for (const button of all("[data-copies]")) {
    button.hidden = !navigator.clipboard; // there is none on plain HTTP; a click on the command selects it
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
  }

  const receiver = document.getElementById("handoff-to");
  receiver.hidden = false;
  receiver.addEventListener("change", () => (document.getElementById("handoff").textContent = receiver.value));

  // A fold is known by what it holds, since a session that goes on gains new ones.
  const folds = all("main details");
  function name(fold) {
    const first = fold.querySelector("[id], [href]");
    return fold.getAttribute("aria-label") ?? (first ? first.id || first.href : fold.className);
  }
  const keep = () => history.replaceState(Object.fromEntries(folds.map((each) => [name(each), each.open])), "");
  for (const fold of folds) {
    fold.open = history.state?.[name(fold)] ?? fold.open;
    fold.addEventListener("toggle", keep);
  }

  // In a long turn, the match is where the most different words lie close together.
  const NEAR = 200;
  function showMatch() {
    const marks = all(":target mark").slice(0, 500).map((mark) => ({ mark, y: mark.getBoundingClientRect().top }));
    const worth = ({ y }) => new Set(marks.filter((m) => m.y >= y && m.y < y + NEAR).map((m) => m.mark.textContent)).size;
    const worths = marks.map(worth);
    const best = marks[worths.indexOf(Math.max(...worths))];
    if (best?.y > innerHeight - NEAR) best.mark.scrollIntoView({ block: "center" });
  }
  if (performance.getEntriesByType("navigation")[0].type === "navigate") {
    addEventListener("load", () => requestAnimationFrame(showMatch));
  }
}
