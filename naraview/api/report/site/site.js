"use strict";
document.documentElement.classList.add("scripted");

const AT_FIRST = 200;

function driveIndex(form) {
  const body = document.querySelector("#loops tbody");
  const more = document.getElementById("more");
  const rows = Array.from(body.rows, (element) => ({
    element,
    words: Array.from(element.cells, (cell) => cell.textContent).slice(1, 5)
      .concat(element.dataset.obstacles ?? []).join(" ").toLowerCase(),
    rank: element.cells[0].textContent,
    place: element.querySelector("small").textContent,
    patch: element.querySelector(".patch") !== null,
  }));
  const collator = new Intl.Collator("en", { numeric: true });
  let byPlace = null;
  let limit = AT_FIRST;

  function show(reaching) {
    const choice = new FormData(form);
    const verdicts = choice.getAll("verdict");
    const words = choice.get("words").toLowerCase().split(/\s+/);
    const ordered = choice.get("order") === "work" ? rows
      : (byPlace ??= [...rows].sort((a, b) => collator.compare(a.place, b.place)));
    const found = ordered.filter((row) =>
      (!verdicts.length || verdicts.includes(row.element.dataset.verdict))
      && (row.patch || !choice.has("patch"))
      && words.every((word) => row.words.includes(word)));
    while (found.findIndex((row) => row.rank === reaching) >= limit) limit *= 3;
    const shown = document.createDocumentFragment();
    found.slice(0, limit).forEach((row) => shown.append(row.element));
    body.replaceChildren(shown);
    form.querySelector("output").value = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    more.hidden = found.length <= limit;
    more.textContent = `Show more of the other ${(found.length - limit).toLocaleString("en")}`;
    return choice;
  }

  // The choice and the place live in the address, so that Back and a shared link both keep them.
  function followAddress() {
    const kept = new URLSearchParams(location.hash.slice(1));
    for (const field of form.elements) {
      if (field.type === "checkbox") field.checked = kept.getAll(field.name).includes(field.value);
      else if (field.name) field.value = kept.get(field.name) ?? "";
    }
    form.elements.order.value ||= "work";
    show(kept.get("at"));
    body.classList.add("ready");
    const row = rows.find(({ rank }) => rank === kept.get("at"))?.element;
    history.scrollRestoration = row ? "manual" : "auto";
    if (row?.isConnected) scrollBy(0, row.getBoundingClientRect().top - Number(kept.get("top")));
  }

  function leave({ target }) {
    const link = target.closest("a"), row = link?.closest("tr");
    if (!row) return;
    const kept = new URLSearchParams(new FormData(form));
    kept.set("at", row.cells[0].textContent);
    kept.set("top", Math.round(row.getBoundingClientRect().top));
    history.replaceState(null, "", `#${kept}`);
    link.search = kept;
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = AT_FIRST;
    history.replaceState(null, "", `#${new URLSearchParams(show())}`);
  });
  more.addEventListener("click", () => { limit *= 3; show(); });
  for (const name of ["click", "auxclick"]) body.addEventListener(name, leave);
  addEventListener("message", ({ data, source }) => {
    if (source !== document.querySelector(".overview iframe")?.contentWindow) return;
    const row = rows.find(({ element }) => element.dataset.htg === data.htg);
    if (data.naraview === "select" && row) location.href = row.element.querySelector("a").href;
  });
  addEventListener("hashchange", followAddress);
  followAddress();
}

// One selection for a loop's source and its views, which tell of theirs by messages.
function linkViews(article) {
  const frames = [...article.querySelectorAll("iframe")], lines = article.querySelectorAll("[data-htg]");
  let selection = { htg: null };
  const tell = (view) => view.postMessage({ ...selection, naraview: "select" }, "*");

  function select(chosen, source) {
    selection = chosen;
    for (const line of lines) line.classList.toggle("selected", line.dataset.htg === chosen.htg);
    frames.map((frame) => frame.contentWindow).filter((view) => view !== source).forEach(tell);
  }

  addEventListener("message", ({ data, source }) => {
    if (!frames.some((frame) => frame.contentWindow === source)) return;
    if (data.naraview === "select") select(data, source);
    else if (data.naraview === "ready") tell(source);
  });
  article.addEventListener("click", ({ target }) => {
    const line = target.closest("[data-htg]");
    if (line && getSelection().isCollapsed) select({ htg: line.dataset.htg });
  });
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
  if (location.search) document.querySelector(".back").hash = location.search.slice(1);
  document.querySelectorAll("article:has(iframe)").forEach(linkViews);
}

addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("filter");
  if (form) driveIndex(form);
  else driveFile();
});
