// Labels and axes: text of a fixed size, tied to points of the scene.

const SIDES = { centre: [0, 0], left: [-1, 0], right: [1, 0], above: [0, -1], below: [0, 1] };
const CORNERS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [0, 1, 2].map((i) => (bits >> i & 1) - 0.5));

const cornersOf = (centre, size) =>
  CORNERS.map((corner) => centre.map((value, axis) => value + corner[axis] * size[axis]));
const best = (things, score) => things.reduce((a, b) => (score(b) > score(a) ? b : a));
const directionOf = ([right, down], [x, y]) => right.map((part, i) => part * x + down[i] * y);

function measured(context, text, face, size) {
  context.font = fontOf(face, size);
  const lines = text.split("\n");
  const width = Math.max(...lines.map((line) => context.measureText(line).width));
  return { lines, font: context.font, size, extent: [width, lines.length * size * 1.3] };
}

function labelsOf(context, scene, basis, em) {
  return scene.layers.filter((layer) => layer.kind === "labels").flatMap((layer) =>
    layer.scale.map((scale, row) => {
      const note = measured(context, item(layer.text, row), item(layer.face, row), em * scale);
      const side = SIDES[item(layer.side, row)], outward = directionOf(basis, side);
      const centre = triple(layer.position, row);
      const corner = best(cornersOf(centre, triple(layer.size, row)), (at) => dot(at, outward));
      const reach = dot(along(corner, centre, -1), outward);
      const offset = [0.55, 0.15].map((gap, i) => side[i] * (note.extent[i] / 2 + gap * note.size));
      const anchor = side[0] ? corner : along(centre, outward, reach);
      return { ...note, anchor, offset, side, layer, row, colour: item(layer.colour, row) };
    }));
}

function axesOf(context, scene, basis, em, colour) {
  const [low, high] = scene.box;
  const corners = cornersOf(along(low, along(high, low, -1), 0.5), along(high, low, -1));
  return scene.axes.flatMap((name, axis) => {
    const length = Math.hypot(basis[0][axis], basis[1][axis]);
    if (!name || length < 0.15 || low[axis] === high[axis]) return [];
    let outward = [-basis[1][axis] / length, basis[0][axis] / length];
    const turned = Math.abs(outward[1]) < 0.1;
    outward = outward.map((part) => part * Math.sign(turned ? -outward[0] : outward[1]));
    const corner = best(corners, (at) => dot(at, directionOf(basis, outward)));
    const ends = [low, high].map((end) => corner.map((value, i) => (i === axis ? end[i] : value)));
    const note = measured(context, name, "sans", em * 0.92);
    if (turned) note.extent.reverse();
    const away = em * 1.15 + dot(outward.map(Math.abs), note.extent) / 2;
    const anchor = along(ends[0], along(ends[1], ends[0], -1), 0.5);
    const offset = outward.map((part) => part * away);
    return [{ ...note, anchor, offset, side: [0, 1], colour, turned, ends, outward }];
  });
}

// Paints the notes that have room, the first come first, and returns them with their places.
function paintNotes(context, view, notes, em, look) {
  const placed = [];
  for (const note of notes) {
    if (note.ends) {
      const ends = note.ends.map((end) => along(view.pixel(end), note.outward, em * 0.8));
      paintLine(context, ...ends, 1.1, css(look.colours.line), 9);
    }
    const wanted = along(view.pixel(note.anchor), note.offset, 1);
    const step = [0, (note.extent[1] + 2) * (note.side[1] || -1)];
    const clear = (centre) => centre[1] > note.extent[1] / 2 - 1 && placed.every((other) => [0, 1].some((i) =>
      Math.abs(centre[i] - other.centre[i]) >= (note.extent[i] + other.extent[i]) / 2));
    const [counts, slides] = note.side[0] ? [[0], [0]] : [[0, 1, 2, 3, 4], [0, -0.2, 0.2, -0.4, 0.4]];
    const centre = counts.flatMap((count) =>
      slides.map((slide) => along(along(wanted, step, count), [note.extent[0], 0], slide))).find(clear);
    if (!centre) continue;
    placed.push({ ...note, centre });
    if (note.layer && centre[1] !== wanted[1]) {
      const edge = [centre[0], centre[1] - Math.sign(step[1]) * note.extent[1] / 2];
      paintLine(context, view.pixel(note.anchor), edge, 0.8, css(note.colour));
    }
    context.save();
    context.translate(...centre);
    if (note.turned) context.rotate(-Math.PI / 2);
    Object.assign(context, { font: note.font, textAlign: "center", lineWidth: 3 });
    context.fillStyle = css(note.colour);
    context.strokeStyle = css([...look.colours.sky, 160]);
    note.lines.forEach((line, index) => {
      const y = ((index - (note.lines.length - 1) / 2) * 1.3 + 0.35) * note.size;
      context.strokeText(line, 0, y);
      context.fillText(line, 0, y);
    });
    context.restore();
  }
  return placed;
}
