// Turns the mouse, fingers and keys on one panel into moves of its camera, and picks.

const DEGREES_A_PIXEL = 0.35, NOTCH = 100, ZOOM_A_NOTCH = 1.2, PIXELS_A_KEY = 20;
const PIXELS_A_WHEEL_UNIT = [1, NOTCH / 3, NOTCH]; // by deltaMode: pixels, lines, pages
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const isEmbedded = parent !== window;

function listen(panel, { aim, select, say }) {
  const { canvas } = panel, pointers = new Map();
  const on = (name, handler) => canvas.addEventListener(name, handler, { passive: false });
  const pixelOf = (event) => [event.offsetX, event.offsetY];
  const clamp = (value, [least, most]) => Math.max(least, Math.min(most, value));
  // `view` is that of the last frame, which several events may pass.
  const scale = () => panel.view.wholeScale * panel.camera.zoom;
  const shifted = (pixels, share) => along(
    panel.camera.focus ?? panel.view.focus, directionOf(panel.view.basis, pixels), share / scale());
  let dragged = false;

  // Within a page, a figure leaves scrolling alone until it is touched.
  const setLive = (live) => canvas.classList.toggle("live", live || !isEmbedded);
  setLive(false);

  function drag(moved, pans) {
    if (pans || panel.scene.flat) return aim({ focus: shifted(moved, -1) });
    const { azimuth, elevation } = panel.camera, [x, y] = moved.map((by) => by * DEGREES_A_PIXEL);
    aim({ azimuth: azimuth - x, elevation: clamp(elevation + y, [-90, 90]) });
  }

  function zoomAt(pixel, factor) {
    const zoom = clamp(panel.camera.zoom * factor, panel.look.zooms);
    aim({ zoom, focus: shifted(along(pixel, panel.view.room, -0.5), 1 - panel.camera.zoom / zoom) });
  }

  function pinch(before, now, other) {
    const apart = (point) => Math.max(1, Math.hypot(...along(point, other, -1)));
    drag(along(now, before, -1).map((by) => by / 2), true);
    zoomAt(along(now, other, 1).map((sum) => sum / 2), apart(now) / apart(before));
  }

  function selectNext(step) {
    const drawn = new Set(panel.painted.map(({ layer, row }) => item(layer.htg, row)));
    const ids = Object.keys(panel.scene.nodes).filter((id) => drawn.has(id)).sort((a, b) => a - b);
    const at = ids.indexOf([...panel.selected][0]);
    const htg = ids.at(at < 0 && step < 0 ? -1 : (at + step) % ids.length);
    if (htg === undefined) return;
    const [, label, line] = panel.scene.nodes[htg], { left, top } = canvas.getBoundingClientRect();
    select(htg);
    say(line ? `${label}\nline: ${line}` : label, [left, top]);
  }

  on("pointerdown", (event) => {
    pointers.set(event.pointerId, pixelOf(event));
    dragged = pointers.size > 1;
    canvas.setPointerCapture(event.pointerId);
  });
  on("pointermove", (event) => {
    const before = pointers.get(event.pointerId), now = pixelOf(event);
    if (!before) return say(panel.pick(now)?.text, [event.clientX, event.clientY]);
    const moved = along(now, before, -1), other = [...pointers.values()].find((at) => at !== before);
    if (!dragged && Math.hypot(...moved) < (event.pointerType === "touch" ? 8 : 4)) return;
    pointers.set(event.pointerId, now);
    dragged = true;
    if (other) pinch(before, now, other); else drag(moved, event.shiftKey || event.buttons > 1);
  });
  on("pointerup", (event) => {
    setLive(true);
    if (!pointers.delete(event.pointerId) || dragged) return;
    const found = panel.pick(pixelOf(event));
    select(found?.htg ?? null);
    say(found?.text, [event.clientX, event.clientY]);
  });
  on("pointercancel", (event) => pointers.delete(event.pointerId));
  on("pointerleave", (event) => {
    if (event.pointerType === "touch") return;
    say();
    setLive(false);
  });
  on("blur", () => setLive(false));
  on("wheel", (event) => {
    if (!event.ctrlKey && !canvas.classList.contains("live")) return;
    event.preventDefault();
    // A pinch on a trackpad comes as small turns of the wheel, with Control.
    const pixels = event.deltaY * PIXELS_A_WHEEL_UNIT[event.deltaMode] * (event.ctrlKey ? 5 : 1);
    zoomAt(pixelOf(event), ZOOM_A_NOTCH ** clamp(-pixels / NOTCH, [-3, 3]));
  });
  on("keydown", (event) => {
    const middle = panel.view.room.map((pixels) => pixels / 2), arrow = ARROWS[event.key];
    const act = arrow ? () => drag(arrow.map((by) => by * PIXELS_A_KEY), event.shiftKey) : {
      "+": () => zoomAt(middle, ZOOM_A_NOTCH),
      "=": () => zoomAt(middle, ZOOM_A_NOTCH),
      "-": () => zoomAt(middle, 1 / ZOOM_A_NOTCH),
      n: () => selectNext(1),
      p: () => selectNext(-1),
      r: () => aim(panel.scene.camera),
      Escape: () => { select(null); say(); },
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
  on("dblclick", () => aim(panel.scene.camera));
  on("contextmenu", (event) => event.preventDefault());
}
