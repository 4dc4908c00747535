// Conveniences only: every page works without this script.

const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

const theme = one("#theme");
if (theme) {
  theme.hidden = false;
  theme.addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
    // Choosing what the system has goes back to following it.
    const seconds = dataset.theme === system ? 0 : 365 * 86400;
    document.cookie = `backstory-theme=${dataset.theme}; path=/; samesite=lax; max-age=${seconds}`;
  });
}

// A hub writes times in its own zone, which need not be the reader's.
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
function localise(time) {
  const at = new Date(time.dateTime);
  if (Number.isNaN(at.getTime())) return;
  const two = (number) => String(number).padStart(2, "0");
  const clock = `${two(at.getHours())}:${two(at.getMinutes())}`;
  const minute = `${at.getFullYear()}-${two(at.getMonth() + 1)}-${two(at.getDate())} ${clock}`;
  const year = at.getFullYear() === new Date().getFullYear() ? "" : ` ${at.getFullYear()}`;
  const date = `${at.getDate()} ${MONTHS[at.getMonth()]}${year}`;
  const age = /ago$|now$/.test(time.textContent) ? time.textContent : date;
  time.textContent = { minute, turn: `${date}, ${clock}`, age }[time.dataset.shows];
  time.title &&= minute;
}
all("time[data-shows]").forEach(localise);

// A filter applies at once, and has the focus again on the new page.
for (const form of all("[data-submit-on-change]")) {
  form.addEventListener("change", ({ target }) => {
    if (!target.matches("select, [type=checkbox]")) return;
    sessionStorage.focus = target.name;
    form.requestSubmit();
  });
  form.elements[sessionStorage.focus]?.focus();
}
sessionStorage.removeItem("focus");

// A link to an action opens the fold that it lies in.
document.getElementById(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");

function moveFocus(by) {
  const rows = all(".rows .title[href], .turn .anchor");
  const current = document.activeElement.closest(".rows > li, .turn");
  const index = rows.findIndex((row) => current?.contains(row));
  const inView = rows.find((row) => row.getBoundingClientRect().top >= 0);
  (index < 0 ? inView : rows[index + by])?.focus();
}

const shortcuts = {
  "/": () => (one("[name=q]") ? one("[name=q]").select() : location.assign("/search")),
  "?": () => one("#keys").togglePopover(),
  "[": () => one("[rel=prev]")?.click(),
  "]": () => one("[rel=next]")?.click(),
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
  n: () => location.assign("/entries/new"),
};
all(".sidebar nav a").forEach((tab, index) => (shortcuts[index + 1] = () => tab.click()));

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (target.matches("input, textarea, select")) {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
    if (key === "Escape") target.blur();
  } else if (theme && Object.hasOwn(shortcuts, key) && !(ctrlKey || metaKey || altKey)) {
    event.preventDefault();
    shortcuts[key]();
  }
});
