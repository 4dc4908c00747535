// Back may bring a page out of the browser's cache just as it was left: with the next page's filters in its form.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) document.querySelector("form.filters")?.reset();
});
