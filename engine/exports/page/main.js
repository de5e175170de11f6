// Unpacks the figure, and wires the mouse and the legend to its panels.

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

  function drag(panel, event, moved) {
    const { camera, view } = panel;
    if (panel.scene.flat || event.shiftKey || event.buttons > 1) {
      const shift = directionOf(view.basis, moved);
      return aim(panel, { focus: along(camera.focus ?? view.focus, shift, -1 / view.scale) });
    }
    const elevation = Math.max(-90, Math.min(90, camera.elevation + moved[1] * 0.35));
    aim(panel, { azimuth: camera.azimuth - moved[0] * 0.35, elevation });
  }

  function zoom(panel, event) {
    event.preventDefault();
    const { camera, view } = panel, factor = event.deltaY < 0 ? 1.2 : 1 / 1.2;
    const away = directionOf(view.basis, along([event.offsetX, event.offsetY], view.room, -0.5));
    const focus = along(camera.focus ?? view.focus, away, (1 - 1 / factor) / view.scale);
    aim(panel, { zoom: camera.zoom * factor, focus });
  }

  function hover(panel, event) {
    const found = panel.pick([event.offsetX, event.offsetY]);
    tip.hidden = !found;
    tip.textContent = found?.text ?? "";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
  }

  function select(htg) {
    panels.forEach((panel) => panel.select(htg));
    drawAll();
  }

  for (const panel of panels) {
    const on = (name, handler) => panel.canvas.addEventListener(name, handler, { passive: false });
    let last = null, dragged = false;
    on("pointerdown", (event) => {
      [last, dragged] = [[event.clientX, event.clientY], false];
      if (event.isTrusted) panel.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      if (!last) return hover(panel, event);
      const now = [event.clientX, event.clientY], moved = along(now, last, -1);
      if (!dragged && Math.hypot(...moved) < 4) return;
      [last, dragged] = [now, true];
      drag(panel, event, moved);
    });
    on("pointerup", (event) => {
      last = null;
      if (!dragged) select(panel.pick([event.offsetX, event.offsetY])?.htg ?? null);
    });
    on("pointercancel", () => { last = null; });
    on("pointerleave", () => { tip.hidden = true; });
    on("wheel", (event) => zoom(panel, event));
    on("dblclick", () => aim(panel, panel.scene.camera));
    on("contextmenu", (event) => event.preventDefault());
  }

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
  select(figure.selection);
  document.body.dataset.painted = panels.reduce((sum, panel) => sum + panel.painted.length, 0);
  return panels;
}

const ready = unpack(document.getElementById("data").textContent).then(start);
