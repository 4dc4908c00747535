// Keys for reviewing suggestions. They only set the form's radio buttons, so nothing is stored before it is sent.
{
  const form = document.querySelector("#review");
  const rows = [...form.querySelectorAll(".rows > li")];
  const verdicts = () => rows.map((row) => row.querySelector(":checked").value);
  const set = (row, value) => (row.querySelector(`[value="${value}"]`).checked = true);
  const earlier = []; // the verdicts and the place before each change
  let shown = verdicts();
  let place = 0;

  const show = (next) => {
    shown = verdicts();
    const count = (value) => shown.filter((each) => each === value).length;
    form.querySelector("output").value = `${count("accepted")} to accept, ${count("rejected")} to reject, of ${rows.length}`;
    place = Math.max(0, Math.min(next, rows.length - 1));
    if (!rows[place].contains(document.activeElement)) rows[place].focus({ preventScroll: true });
    rows[place].scrollIntoView({ block: "nearest" });
  };
  const changed = (next) => {
    earlier.push({ values: shown, at: place });
    show(next);
  };
  const decide = (value) => {
    set(rows[place], value);
    changed(place + 1);
  };
  const keys = {
    a: () => decide("accepted"),
    r: () => decide("rejected"),
    s: () => decide(""),
    j: () => show(place + 1),
    k: () => show(place - 1),
    A: () => {
      rows.forEach((row, index) => "onlyAdds" in row.dataset && !shown[index] && set(row, "accepted"));
      changed(place);
    },
    u: () => {
      const last = earlier.pop();
      last?.values.forEach((value, index) => set(rows[index], value));
      show(last?.at ?? place);
    },
  };

  rows.forEach((row, index) => {
    row.addEventListener("focusin", () => (place = index));
    row.addEventListener("change", () => changed(index));
  });
  for (const each of form.querySelectorAll("[data-scripted]")) each.hidden = false;
  for (const button of form.querySelectorAll("[data-key]")) button.addEventListener("click", keys[button.dataset.key]);
  // While capturing, to come before the shortcuts that every page has.
  addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
    else if (Object.hasOwn(keys, key) && !(ctrlKey || metaKey || altKey)) keys[key]();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  // Going back to the page restores its radio buttons only after this script has run.
  addEventListener("pageshow", () => show(place));
}
