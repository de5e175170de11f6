// Labels and axes: text of a fixed size, tied to points of the scene.

const SIDES = { centre: [0, 0], left: [-1, 0], right: [1, 0], above: [0, -1], below: [0, 1] };
const FEWEST_HUNG = 5;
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
      const text = item(layer.text, row), face = item(layer.face, row);
      const side = SIDES[item(layer.side, row)], outward = directionOf(basis, side);
      const centre = triple(layer.position, row);
      const corner = best(cornersOf(centre, triple(layer.size, row)), (at) => dot(at, outward));
      const reach = dot(along(corner, centre, -1), outward);
      const anchor = side[0] ? corner : along(centre, outward, reach);
      const noteOf = (words) => {
        const note = measured(context, words, face, em * scale);
        const offset = [0.55, 0.15].map((gap, i) => side[i] * (note.extent[i] / 2 + gap * note.size));
        return { ...note, anchor, offset, side, layer, row, depth: centre[1], colour: item(layer.colour, row) };
      };
      return { ...noteOf(text), brief: text.includes("\n") && noteOf(text.split("\n")[0]) };
    }));
}

function frontRow(labels) {
  const below = labels.filter(({ side }) => side === SIDES.below);
  const front = Math.min(...below.map(({ depth }) => depth));
  const row = below.filter(({ depth }) => depth === front);
  return row.length >= FEWEST_HUNG ? row : [];
}

// Whether the labels below the front row of things run into each other.
function crowd(labels, view) {
  const spans = frontRow(labels).map(({ anchor, extent: [width] }) =>
    [dot(anchor, view.basis[0]) * view.wholeScale - width / 2, width]).sort((a, b) => a[0] - b[0]);
  return spans.some(([start, width], index) => start + width > spans[index + 1]?.[0]);
}

// The same, with those below the front row turned upright, so that each stays by its thing.
function hung(labels) {
  const row = new Set(frontRow(labels));
  return labels.map((note) => (!row.has(note) ? note : {
    ...note, turned: true, brief: false, lines: note.lines.slice(0, 1),
    extent: [1.1 * note.size, note.extent[0]], offset: [0, note.extent[0] / 2 + 0.55 * note.size],
  }));
}

function axesOf(context, scene, labels, basis, em, colour) {
  const hanging = Math.max(0, ...labels.filter(({ turned }) => turned).map(({ extent }) => extent[1]));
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
    const under = [0, axis === 0 && outward[1] > 0.7 ? hanging : 0];
    const [offset, standOff] = [away, em * 0.8].map((pixels) => along(under, outward, pixels));
    return [{ ...note, anchor, offset, side: [0, 1], colour, turned, ends, standOff }];
  });
}

// The lines to labels that stepped aside pass behind all the others.
function paintNotes(context, view, notes, placed, look) {
  for (const { ends, standOff } of notes.filter((note) => note.ends)) {
    const pixels = ends.map((end) => along(view.pixel(end), standOff, 1));
    paintLine(context, ...pixels, 1.1, css(look.colours.line), 9);
  }
  for (const { layer, anchor, offset, centre, extent, size, colour } of placed) {
    const start = view.pixel(anchor), moved = centre[1] - start[1] - offset[1];
    const edge = [centre[0], centre[1] - Math.sign(moved) * extent[1] / 2];
    if (layer && Math.abs(moved) > size) paintLine(context, start, edge, 0.8, css([...colour.slice(0, 3), 150]));
  }
  for (const { layer, centre, extent, turned, lines, size, font, colour } of placed) {
    context.save();
    context.translate(...centre);
    const share = (context.canvas.getBoundingClientRect().top + centre[1]) / innerHeight;
    const { sky, ground } = look.colours;
    context.fillStyle = css([...along(sky, along(ground, sky, -1), share), 190]);
    if (layer && !look.transparent) context.fillRect(-extent[0] / 2, -extent[1] / 2, ...extent);
    if (turned) context.rotate(-Math.PI / 2);
    Object.assign(context, { font, textAlign: "center", fillStyle: css(colour) });
    lines.forEach((line, index) =>
      context.fillText(line, 0, ((index - (lines.length - 1) / 2) * 1.3 + 0.35) * size));
    context.restore();
  }
}
