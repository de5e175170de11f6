// Paints one piece of a layer, and says whether a pixel is on it. The pieces come cut into slabs,
// so painting them in order needs no depth buffer.

const item = (column, row) => column.names[column.codes[row]];
const triple = (column, row) => [column[3 * row], column[3 * row + 1], column[3 * row + 2]];
const along = (point, step, times) => point.map((value, axis) => value + step[axis] * times);
const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);

function css([red, green, blue, opacity = 255], brightness = 1) {
  const [r, g, b] = [red, green, blue].map((part) => Math.min(255, Math.round(part * brightness)));
  return `rgba(${r},${g},${b},${opacity / 255})`;
}

function fontOf(face, size) {
  const family = face.startsWith("mono")
    ? '"DejaVu Sans Mono", monospace' : '"DejaVu Sans", Verdana, sans-serif';
  return `${face.includes("bold") ? "bold " : ""}${size}px ${family}`;
}

function trace(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.closePath();
}

function boxFaces(view, layer, row) {
  const size = triple(layer.size, row).map((extent, axis) => extent * view.octant[axis]);
  const nearest = view.pixel(along(triple(layer.position, row), size, 0.5));
  const back = size.map((extent, axis) => view.axes[axis].map((part) => -part * extent));
  return [0, 1, 2].map((axis) => {
    const [a, b] = [back[(axis + 1) % 3], back[(axis + 2) % 3]];
    return [nearest, along(nearest, a, 1), along(along(nearest, a, 1), b, 1), along(nearest, b, 1)];
  });
}

function loopOf(view, layer, row) {
  const [x, y, z] = triple(layer.position, row), [width, depth] = triple(layer.size, row);
  const radius = Math.min(layer.corner?.[row] ?? Infinity, width / 2, depth / 2), points = [];
  [[1, 1], [-1, 1], [-1, -1], [1, -1]].forEach(([right, far], quarter) => {
    for (let step = 0; step <= (radius ? 8 : 0); step++) {
      const angle = (quarter + step / 8) * Math.PI / 2;
      points.push(view.pixel([
        x + right * (width / 2 - radius) + radius * Math.cos(angle),
        y + far * (depth / 2 - radius) + radius * Math.sin(angle), z]));
    }
  });
  return points;
}

function lineEnds(view, layer, row) {
  const [middle, vector] = [triple(layer.position, row), triple(layer.vector, row)];
  return [view.pixel(along(middle, vector, -0.5)), view.pixel(along(middle, vector, 0.5))];
}

function textCorners(view, layer, row) {
  const [, y, z] = triple(layer.position, row), [x, length, height] = triple(layer.writingBox, row);
  return [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    .map(([right, far]) => view.pixel([x + right * length / 2, y + far * height * 0.65, z]));
}

function paintLine(context, start, end, width, colour, head = 0) {
  const length = Math.hypot(end[0] - start[0], end[1] - start[1]) || 1;
  const step = [(end[0] - start[0]) / length, (end[1] - start[1]) / length];
  context.strokeStyle = context.fillStyle = colour;
  context.lineWidth = width;
  context.beginPath();
  context.moveTo(...start);
  context.lineTo(...along(end, step, -Math.min(length, head * 0.8)));
  context.stroke();
  if (!head) return;
  const neck = along(end, step, -head), across = [-step[1], step[0]];
  trace(context, [end, along(neck, across, head * 0.4), along(neck, across, -head * 0.4)]);
  context.fill();
}

function paintOutline(context, points, width, colour) {
  trace(context, points);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

// In a 3D scene, the letters on tiles wait for a view from which they can be read.
function isLegible(view, layer, row) {
  const depth = triple(layer.size, row)[1] * view.scale * Math.abs(view.basis[2][2]);
  return view.flat || depth >= 0.5 * view.em;
}

function paintWriting(context, view, layer, row) {
  const [, y, z] = triple(layer.position, row), [x, length, height] = triple(layer.writingBox, row);
  if (layer.writing.codes[row] < 0 || height * view.scale < 2) return;
  const [text, face] = item(layer.writing, row), unit = height / 32;
  context.save();
  context.font = fontOf(face, 32);
  // The reader's font may be wider than ours, and marks under the text count on its length.
  const stretch = length / (context.measureText(text).width || 1), [right, far] = view.axes;
  context.transform(right[0] * stretch, right[1] * stretch, -far[0] * unit, -far[1] * unit,
    ...view.pixel([x - length / 2, y, z]));
  context.fillStyle = css(item(layer.ink, row));
  context.fillText(text, 0, 0.35 * 32);
  context.restore();
}

const painters = {
  boxes(context, view, layer, row, selected, look) {
    const colour = item(layer.colour, row), size = triple(layer.size, row);
    const across = Math.min(size[0], size[1]) * view.scale;
    if (across < 2) {
      const [x, y] = view.pixel(triple(layer.position, row));
      const [w, h] = [0, 1].map((i) => dot(size, view.axes.map((axis) => Math.abs(axis[i]))));
      const level = Math.abs(view.axes[0][1]) * size[0] + Math.abs(view.axes[1][1]) * size[1];
      if (level < 6) {
        context.fillStyle = css(colour, 0.85);
        return context.fillRect(x - w / 2, y - h / 2, w, h);
      }
    }
    // A piece of a cut box has a lid, and edges across it, only at the box's own ends.
    const ends = [layer.ends[row] & 1, layer.ends[row] & 2];
    const [foot, lid] = view.octant[2] > 0 ? ends : ends.reverse();
    const faces = boxFaces(view, layer, row);
    context.lineWidth = 0.8;
    faces.slice(0, lid ? 3 : 2).forEach((face, axis) => {
      trace(context, face);
      context.fillStyle = context.strokeStyle = css(colour, look.brightness[axis]);
      context.fill();
      if (!(foot && lid) && colour[3] === 255) context.stroke();
    });
    if (across < 6) return;
    const [[top, left, leftFoot, bottom], [, , rightFoot, right], roof] = faces;
    const edges = [[top, bottom], [left, leftFoot], [right, rightFoot],
      foot ? [leftFoot, bottom, rightFoot] : [], lid ? [...roof, top] : []];
    context.beginPath();
    edges.forEach((edge) => edge.forEach((at, i) => context[i ? "lineTo" : "moveTo"](...at)));
    context.lineWidth = selected ? 1.6 : 0.8;
    context.strokeStyle = selected ? css(look.colours.selection) : css(colour, look.brightness[3]);
    context.stroke();
  },
  planes(context, view, layer, row, selected, look) {
    const points = loopOf(view, layer, row);
    trace(context, points);
    context.fillStyle = css(item(layer.fill, row));
    context.fill();
    const colour = selected ? look.colours.selection : item(layer.colour, row);
    const width = selected ? 2 : layer.outline[row];
    if (width) paintOutline(context, points, width, css(colour));
    if (layer.writing && isLegible(view, layer, row)) paintWriting(context, view, layer, row);
  },
  rings(context, view, layer, row, selected, look) {
    paintOutline(context, loopOf(view, layer, row), look.ringWidth + selected, css(item(layer.colour, row)));
  },
  lines(context, view, layer, row, selected, look) {
    const colour = item(layer.colour, row);
    const width = layer.width[row] + selected, head = Math.min(width * 2.5 + 5.5, view.scale * 0.9);
    paintLine(context, ...lineEnds(view, layer, row), width, css(colour), layer.arrow[row] * head);
  },
  text(context, view, layer, row, selected, look) {
    if (selected) {
      trace(context, textCorners(view, layer, row));
      context.fillStyle = css([...look.colours.selection, 46]);
      context.fill();
    }
    paintWriting(context, view, layer, row);
  },
};

function inside(points, [x, y]) {
  const turns = points.map(([ax, ay], index) => {
    const [bx, by] = points[(index + 1) % points.length];
    return (bx - ax) * (y - ay) - (by - ay) * (x - ax);
  });
  return turns.some((turn) => turn > 1e-6) !== turns.some((turn) => turn < -1e-6);
}

function near(start, end, pixel) {
  const way = along(end, start, -1), offset = along(pixel, start, -1);
  const share = Math.max(0, Math.min(1, dot(offset, way) / (dot(way, way) || 1)));
  return Math.hypot(...along(offset, way, -share)) <= 3;
}

const covers = {
  boxes: (view, layer, row, pixel) => boxFaces(view, layer, row).some((face) => inside(face, pixel)),
  planes: (view, layer, row, pixel) => inside(loopOf(view, layer, row), pixel),
  text: (view, layer, row, pixel) => inside(textCorners(view, layer, row), pixel),
  lines: (view, layer, row, pixel) => near(...lineEnds(view, layer, row), pixel),
  rings: (view, layer, row, pixel) => loopOf(view, layer, row)
    .some((point, index, all) => near(point, all[(index + 1) % all.length], pixel)),
};
