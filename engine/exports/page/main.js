// Unpacks the figure, and wires the input, the legend and the page around it to its panels.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

function start(figure) {
  const tip = document.getElementById("tip");
  const panels = [...document.querySelectorAll("canvas")]
    .map((canvas, index) => new Panel(canvas, figure.scenes[index], figure));
  const groupOf = (panel) => (figure.linked ? panels : [panel]);
  const draw = (panel, moving) => panel.draw(groupOf(panel).map(({ scene }) => scene), moving);
  const drawAll = () => panels.forEach((panel) => draw(panel, false));
  let frame, rest;

  function aim(panel, camera) {
    tip.hidden = true;
    for (const member of groupOf(panel)) member.camera = { ...member.camera, ...camera };
    cancelAnimationFrame(frame);
    clearTimeout(rest);
    frame = requestAnimationFrame(() => {
      groupOf(panel).forEach((member) => draw(member, true));
      rest = setTimeout(drawAll, 250);
    });
  }

  function say(text, [x, y] = [0, 0]) {
    tip.hidden = !text;
    tip.textContent = text ?? "";
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth))}px`;
    tip.style.top = `${Math.min(y + 14, innerHeight - tip.offsetHeight)}px`;
  }

  // Each scene of a comparison numbers its own text, so there a statement goes by its words.
  function mark(htg, from) {
    const label = from.scene.nodes[htg]?.[1];
    for (const panel of panels) {
      panel.select(figure.linked && panel !== from && label ? panel.nodeLike(htg, label) : htg);
    }
    drawAll();
  }

  for (const panel of panels) {
    const select = (htg) => {
      mark(htg, panel);
      const known = figure.linked && htg ? [...panels[0].selected][0] ?? null : htg;
      if (isEmbedded) parent.postMessage({ naraview: "select", htg: known }, "*");
    };
    listen(panel, { aim: (camera) => aim(panel, camera), select, say });
  }
  addEventListener("message", ({ data, source }) => {
    if (source === parent && data?.naraview === "select") mark(data.htg, panels[0]);
  });

  for (const button of document.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      const hide = button.ariaPressed === "true", scope = button.closest("section") ?? document;
      const { category } = button.dataset;
      for (const other of scope.querySelectorAll("button")) {
        if (other.dataset.category === category) other.ariaPressed = String(!hide);
      }
      for (const { canvas, hidden } of panels) {
        if (scope.contains(canvas)) hidden[hide ? "add" : "delete"](category);
      }
      drawAll();
    });
  }

  new ResizeObserver(drawAll).observe(document.querySelector("main"));
  mark(figure.selection, panels[0]);
  if (isEmbedded) parent.postMessage({ naraview: "ready" }, "*");
  document.body.dataset.painted = panels.reduce((sum, panel) => sum + panel.painted.length, 0);
  return panels;
}

const ready = unpack(document.getElementById("data").textContent).then(start);
