// Finds each label and axis name a place on the canvas, as layout/placing.py does on a page.

const GRAIN = 4, MOST_AVOIDED = 4000, STEPS_ASIDE = 4, SLIDES = [0, -0.2, 0.2, -0.4, 0.4];
const COSTS = { step: 1, slide: 0.5, brief: 0.7, cover: 7 };

// Gives the share of a rectangle that lies over boxes, tiles or axes.
function clutterOf(view, pieces, notes) {
  const [columns, rows] = view.room.map((pixels) => Math.ceil(pixels / GRAIN) + 1);
  const busy = new Uint8Array(columns * rows);
  function eachRow(centre, extent, visit) {
    const [[left, right], [top, bottom]] = [columns, rows].map((most, i) => [-0.5, 0.5].map((end) =>
      Math.max(0, Math.min(most, Math.round((centre[i] + end * extent[i]) / GRAIN)))));
    for (let row = top; row < bottom; row++) visit(row * columns + left, row * columns + right);
    return (right - left) * (bottom - top);
  }
  const fill = (centre, extent) => eachRow(centre, extent, (start, end) => busy.fill(1, start, end));
  for (const { layer, row } of pieces) {
    const isSolid = layer.kind === "boxes" || (layer.kind === "planes" && layer.writing);
    if (!isSolid || layer.slab.length > MOST_AVOIDED || item(layer.colour, row)[3] < 255) continue;
    const extent = [0, 1].map((i) => dot(triple(layer.size, row), view.axes.map((axis) => Math.abs(axis[i]))));
    fill(view.pixel(triple(layer.position, row)), extent);
  }
  for (const { ends, standOff } of notes.filter((note) => note.ends)) {
    const [start, end] = ends.map((point) => along(view.pixel(point), standOff, 1));
    for (let n = 0; n <= 200; n++) fill(along(start, along(end, start, -1), n / 200), [6, 6]);
  }
  return (centre, extent) => {
    let covered = 0;
    const cells = eachRow(centre, extent, (start, end) => {
      for (let cell = start; cell < end; cell++) covered += busy[cell];
    });
    return covered / (cells || 1);
  };
}

// Where a note may stand, the cheapest first. Only its briefest form steps aside.
function candidatesOf(note, pixel, room) {
  const steps = note.side[0] || (note.turned && note.layer) ? 0 : STEPS_ASIDE, found = [];
  for (const form of note.brief ? [note, note.brief] : [note]) {
    const [x, y] = along(pixel, form.offset, 1).map((at, i) =>
      Math.max(form.extent[i] / 2, Math.min(at, room[i] - form.extent[i] / 2)));
    for (let count = 0; count <= (form.brief ? 0 : steps); count++) {
      for (const slide of note.side[0] ? [0] : SLIDES) {
        const cost = (form !== note) * COSTS.brief + count * COSTS.step + Math.abs(slide) * COSTS.slide;
        const centre = [x + slide * form.extent[0], y + count * (form.extent[1] + 4) * (note.side[1] || -1)];
        found.push({ cost, form, centre });
      }
    }
  }
  return found.sort((a, b) => a.cost - b.cost);
}

// The notes that have room, with their centres. The first come are served first.
function placeNotes(view, notes, pieces) {
  const placed = [], shareOf = clutterOf(view, pieces, notes);
  const within = (centre, extent) => [0, 1].every((i) =>
    Math.abs(centre[i] - view.room[i] / 2) <= (view.room[i] - extent[i]) / 2 + 1);
  const clear = (centre, extent) => placed.every((other) => [other.turned ? 0 : other.size / 4, 0].some(
    (apart, i) => Math.abs(centre[i] - other.centre[i]) >= (extent[i] + other.extent[i]) / 2 + apart));
  for (const note of notes.filter(({ anchor }) => within(view.pixel(anchor), [0, 0]))) {
    let best = null, least = Infinity;
    for (const { cost, form, centre } of candidatesOf(note, view.pixel(note.anchor), view.room)) {
      if (cost >= least) break;
      if (!within(centre, form.extent) || !clear(centre, form.extent)) continue;
      const covers = note.layer && note.side.some(Boolean) ? shareOf(centre, form.extent) * form.lines.length : 0;
      if (cost + COSTS.cover * covers < least) [best, least] = [{ ...form, centre }, cost + COSTS.cover * covers];
    }
    if (best) placed.push(best);
  }
  return placed;
}
