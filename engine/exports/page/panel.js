// One scene on its canvas: framing, painting and picking.

const MOVING_BUDGET = 6000;
const DIMMED = ["boxes", "lines", "rings"], FAINT = 0.3; // beside a selection
const LEAST_SHARE = 0.3; // of its canvas that a scene keeps, however large its labels

function basisOf({ azimuth, elevation }) {
  const [turn, tilt] = [azimuth, elevation].map((degrees) => degrees * Math.PI / 180);
  const [sin, cos] = [Math.sin, Math.cos];
  return [
    [cos(turn), sin(turn), 0],
    [sin(turn) * sin(tilt), -cos(turn) * sin(tilt), -cos(tilt)],
    [sin(turn) * cos(tilt), -cos(turn) * cos(tilt), sin(tilt)],
  ];
}

class Panel {
  constructor(canvas, scene, look) {
    Object.assign(this, { canvas, scene, look, context: canvas.getContext("2d") });
    this.camera = { ...scene.camera };
    this.hidden = new Set();
    this.selected = new Set();
    this.painted = [];
    this.notes = [];
    this.pieces = scene.layers.flatMap((layer) =>
      (layer.slab ?? []).map((slab, row) => ({ layer, row, slab })));
  }

  // A node that is folded away marks the box that holds it.
  select(htg) {
    const { nodes, layers } = this.scene, children = new Map();
    for (const [id, [parent]] of Object.entries(nodes)) {
      (children.get(parent) ?? children.set(parent, []).get(parent)).push(id);
    }
    const subtree = (top) => {
      const found = new Set([top]);
      for (const id of found) children.get(id)?.forEach((child) => found.add(child));
      return found;
    };
    const drawn = new Set(layers.flatMap((layer) => layer.htg.names));
    const drawnOf = (top) => [...subtree(top)].filter((id) => drawn.has(id));
    let holder = htg;
    while (nodes[holder] && !drawnOf(holder).length) holder = nodes[holder][0];
    const isFolded = nodes[holder] && drawnOf(holder).every((id) => id === holder);
    this.selected = htg === null || htg === "-1" ? new Set() : subtree(isFolded ? holder : htg);
  }

  // The node that shares most pairs of letters with a label, and of those the nearest.
  nodeLike(htg, label) {
    const pairs = (text) => new Set([...text].map((letter, at) => letter + text[at + 1]));
    const wanted = pairs(label), ids = Object.keys(this.scene.nodes);
    const likeness = (id) => {
      const own = pairs(this.scene.nodes[id][1]), shared = [...own].filter((pair) => wanted.has(pair));
      return shared.length / (own.size + wanted.size) - Math.abs(id - htg) * 1e-6;
    };
    return ids.length ? best(ids, likeness) : null;
  }

  // `framed` holds every scene that shares this one's scale.
  draw(framed, moving) {
    const { canvas, context, look } = this, ratio = devicePixelRatio;
    const room = [canvas.clientWidth, canvas.clientHeight], basis = basisOf(this.camera);
    const em = parseFloat(getComputedStyle(canvas).fontSize);
    [canvas.width, canvas.height] = room.map((pixels) => Math.round(pixels * ratio));
    context.scale(ratio, ratio);
    context.lineJoin = "round";
    let turn = (labels) => labels;
    const notesOf = (scene) => {
      const labels = turn(labelsOf(context, scene, basis, em));
      return [...axesOf(context, scene, labels, basis, em, look.colours.muted), ...labels];
    };
    let view = this.frame(basis, framed.flatMap(notesOf), room, em);
    if (framed.some((scene) => crowd(labelsOf(context, scene, basis, em), view))) {
      turn = hung;
      view = this.frame(basis, framed.flatMap(notesOf), room, em);
    }
    this.view = view;
    const shown = ({ layer, row }) => !layer || !this.hidden.has(item(layer.category, row));
    const stride = moving ? Math.ceil(this.pieces.length / MOVING_BUDGET) : 1;
    const thinned = this.pieces.filter((piece, index) =>
      (index % stride === 0 || piece.layer.slab.length < 200 || piece.layer.keep?.[piece.row])
      && shown(piece));
    this.painted = this.ordered(thinned, basis[2]);
    const isSelected = ({ layer, row }) => this.selected.has(item(layer.htg, row));
    const dims = this.selected.size > 0 && this.pieces.some(isSelected);
    for (const piece of this.painted) {
      const { layer, row } = piece, selected = isSelected(piece);
      const isFaint = dims && !selected && DIMMED.includes(layer.kind) && item(layer.htg, row) !== "-1";
      context.globalAlpha = isFaint ? FAINT : 1;
      painters[layer.kind](context, view, layer, row, selected, look);
    }
    context.globalAlpha = 1;
    const notes = notesOf(this.scene).filter(shown);
    this.notes = placeNotes(view, notes, this.pieces.filter(shown));
    paintNotes(context, view, notes, this.notes, look);
  }

  ordered(pieces, toward) {
    const level = [toward[0], toward[1], toward[2] * 1e-6];
    for (const piece of pieces) {
      const { layer, row } = piece, at = 3 * row;
      const girth = layer.kind === "boxes" ? Math.min(layer.size[at], layer.size[at + 1]) : 0;
      piece.depth = piece.slab % 2 ? 0
        : dot(triple(layer.position, row), level) + girth * 1e-3;
    }
    return pieces.sort((a, b) => (a.slab - b.slab) * (toward[2] > 0 ? 1 : -1) || a.depth - b.depth);
  }

  frame(basis, notes, room, em) {
    const { outline, textHeight } = this.scene, things = [...notes];
    for (let row = 0; row < outline.length / 3; row++) {
      things.push({ anchor: triple(outline, row), offset: [0, 0], extent: [8, 8] });
    }
    for (const { ends = [], standOff } of notes) {
      things.push(...ends.map((anchor) => ({ anchor, offset: standOff, extent: [10, 10] })));
    }
    const places = [0, 1].map((i) => things.map(({ anchor }) => dot(anchor, basis[i])));
    const span = (scale, i) => things.reduce(([low, high], { offset, extent }, index) => {
      const middle = places[i][index] * scale + offset[i];
      return [Math.min(low, middle - extent[i] / 2), Math.max(high, middle + extent[i] / 2)];
    }, [Infinity, -Infinity]);
    const fits = (scale) => [0, 1].every((i) => dot(span(scale, i), [-1, 1]) <= room[i]);
    const bare = Math.min(...places.map((all, i) => room[i] / (best(all, (at) => at) - best(all, (at) => -at))));
    let tooLarge = textHeight ? 1.25 * em / textHeight : 1e4, scale = Math.min(bare * LEAST_SHARE, tooLarge);
    for (let round = 0; round < 16; round++) {
      const middle = Math.sqrt(scale * tooLarge);
      if (fits(middle)) scale = middle; else tooLarge = middle;
    }
    const middle = [0, 1].map((i) => dot(span(scale, i), [0.5, 0.5]) / scale);
    const depth = dot(along(this.scene.box[0], this.scene.box[1], 1), basis[2]) / 2;
    const focus = this.camera.focus ?? along(directionOf(basis, middle), basis[2], depth);
    const wholeScale = scale;
    scale *= this.camera.zoom;
    const axes = [0, 1, 2].map((axis) => [basis[0][axis] * scale, basis[1][axis] * scale]);
    const [left, top] = [0, 1].map((i) => room[i] / 2 - dot(focus, basis[i]) * scale);
    const pixel = ([x, y, z]) => [
      left + x * axes[0][0] + y * axes[1][0],
      top + x * axes[0][1] + y * axes[1][1] + z * axes[2][1],
    ];
    const octant = basis[2].map((part) => (part > 0 ? 1 : -1));
    return { basis, focus, scale, wholeScale, axes, octant, pixel, room, em, flat: this.scene.flat };
  }

  // A label, else the last solid thing painted there, else a line or a translucent plane.
  pick(pixel) {
    const label = this.notes.find(({ layer, centre, extent }) =>
      layer && [0, 1].every((i) => Math.abs(pixel[i] - centre[i]) <= extent[i] / 2));
    const under = this.painted.filter(({ layer, row }) => {
      const [x, y] = this.view.pixel(triple(layer.position, row));
      const size = triple(layer.size ?? layer.vector ?? layer.writingBox, row);
      const reach = Math.hypot(...size) * this.view.scale + 4;
      return Math.abs(x - pixel[0]) < reach && Math.abs(y - pixel[1]) < reach
        && covers[layer.kind](this.view, layer, row, pixel);
    }).filter(({ layer, row }) =>
      layer.kind === "boxes" || item(layer.htg, row) !== "-1" || item(layer.details, row));
    const solid = ({ layer, row }) => layer.kind !== "lines" && !(layer.opacity?.[row] < 0.5);
    const found = label ?? under.findLast(solid) ?? under.at(-1);
    return found && this.describe(found.layer, found.row);
  }

  describe(layer, row) {
    const htg = item(layer.htg, row), details = item(layer.details, row);
    const category = item(layer.category, row), [, label, line] = this.scene.nodes[htg] ?? [];
    const lines = [this.scene.meanings[category], details, !details.includes(label) && label,
      line && !/^line: /m.test(details) && `line: ${line}`];
    return { htg, text: lines.filter(Boolean).join("\n") || category };
  }
}
