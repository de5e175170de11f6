"use strict";
document.documentElement.classList.add("scripted");

const AT_FIRST = 200;

function driveIndex(form) {
  const body = document.querySelector("#loops tbody");
  const more = document.getElementById("more");
  const rows = Array.from(body.rows, (element) => ({
    element,
    words: Array.from(element.cells, (cell) => cell.textContent).slice(1, 5).join(" ").toLowerCase(),
    place: element.querySelector("small").textContent,
    patch: element.querySelector(".patch") !== null,
  }));
  const collator = new Intl.Collator("en", { numeric: true });
  let byPlace = null;
  let limit = AT_FIRST;

  function show() {
    const choice = new FormData(form);
    const verdicts = choice.getAll("verdict");
    const words = choice.get("words").toLowerCase().split(/\s+/);
    const ordered = choice.get("order") === "work" ? rows
      : (byPlace ??= [...rows].sort((a, b) => collator.compare(a.place, b.place)));
    const found = ordered.filter((row) =>
      (!verdicts.length || verdicts.includes(row.element.dataset.verdict))
      && (row.patch || !choice.has("patch"))
      && words.every((word) => row.words.includes(word)));
    const shown = document.createDocumentFragment();
    found.slice(0, limit).forEach((row) => shown.append(row.element));
    body.replaceChildren(shown);
    form.querySelector("output").value = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.hidden = found.length <= limit;
    more.textContent = `Show more of the other ${(found.length - limit).toLocaleString("en")}`;
    return choice;
  }

  // The choice lives in the address, so that Back and a shared link both keep it.
  const kept = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) {
    if (field.type === "checkbox") field.checked = kept.getAll(field.name).includes(field.value);
    else if (kept.has(field.name)) field.value = kept.get(field.name);
  }
  form.elements.order.value ||= "work";
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = AT_FIRST;
    history.replaceState(null, "", `#${new URLSearchParams(show())}`);
  });
  more.addEventListener("click", () => { limit *= 3; show(); });
  show();
  body.classList.add("ready");
}

function driveFile() {
  function markCurrent() {
    for (const link of document.querySelectorAll("nav a[href^='#']")) {
      link.classList.toggle("current", link.hash === location.hash);
    }
    document.querySelector("nav .current")?.scrollIntoView({ block: "nearest" });
  }
  addEventListener("hashchange", markCurrent);
  markCurrent();
  // A figure takes the wheel only once it is clicked, or the page could not scroll past it.
  for (const figure of document.querySelectorAll("figure")) {
    figure.addEventListener("pointerdown", () => figure.classList.add("live"));
    figure.addEventListener("pointerleave", () => figure.classList.remove("live"));
  }
}

addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("filter");
  if (form) driveIndex(form);
  else driveFile();
});
