// What makes posted forms safe to double-click, to reload and to come back to.
{
  // The second half of a double click can land on the next page, where another button has taken the place.
  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (event.detail > 1 && button?.type === "submit" && button.form?.method === "post") event.preventDefault();
  });

  // A form that comes back to its own page leaves it scrolled as it was, so that no row moves under the pointer.
  addEventListener("submit", ({ target }) => {
    const back = target.elements.back;
    if (!back?.value.includes("#") || new URL(back.value, location.href).pathname !== location.pathname) return;
    back.value = back.value.split("#")[0];
    sessionStorage.scrolled = JSON.stringify([location.pathname, scrollY]);
  });
  const [path, top] = JSON.parse(sessionStorage.scrolled ?? "[]");
  if (path === location.pathname) scrollTo({ top });
  sessionStorage.removeItem("scrolled");

  const kept = document.querySelector("form[data-kept]");
  if (kept) {
    const fields = [...kept.querySelectorAll("textarea, select, input:not([type=hidden])")];
    const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
    const key = (field) => (isTicked(field) ? `${field.name}=${field.value}` : field.name);
    const property = (field) => (isTicked(field) ? "checked" : "value");
    const values = () => JSON.stringify(Object.fromEntries(fields.map((each) => [key(each), each[property(each)]])));
    // A page that answers a post cannot be fetched again, so its place in the history goes to the empty form.
    const wasSent = kept.dataset.kept === "sent";
    const served = wasSent ? null : values();
    const slot = (!wasSent && history.state?.slot) || `form ${Math.random()}`;
    history.replaceState({ slot }, "", wasSent ? kept.action : location.href);

    addEventListener("pagehide", () => {
      if (values() === served) sessionStorage.removeItem(slot);
      else sessionStorage.setItem(slot, values());
    });
    addEventListener("pageshow", ({ persisted }) => {
      const typed = JSON.parse(sessionStorage.getItem(slot));
      if (persisted || !typed) return;
      for (const field of fields) field[property(field)] = typed[key(field)] ?? field[property(field)];
      kept.dispatchEvent(new Event("input"));
    });
  }

  // "Try a prompt" answers while the user types.
  const live = document.querySelector("form[data-live]");
  let timer, asking;
  live?.addEventListener("input", () => {
    const shown = document.querySelector("#answer");
    clearTimeout(timer);
    asking?.abort();
    shown.ariaBusy = "true";
    timer = setTimeout(async () => {
      asking = new AbortController();
      try {
        const body = new URLSearchParams(new FormData(live));
        const response = await fetch(live.action, { method: "POST", body, signal: asking.signal });
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        const answer = page.querySelector("#answer") ?? page.querySelector("main") ?? page.body;
        shown.replaceChildren(...answer.childNodes);
      } catch (error) {
        if (error.name === "AbortError") return;
        shown.textContent = "Backstory did not answer. Is it still running?";
      }
      shown.ariaBusy = "false";
    }, 250);
  });
}
