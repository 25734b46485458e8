// The little geometry that drawing needs. An outline is a list of [x, y].

/** [left, top, right, bottom] */
export function bounds(points) {
  return points.reduce(
    ([left, top, right, bottom], [x, y]) => [
      Math.min(left, x),
      Math.min(top, y),
      Math.max(right, x),
      Math.max(bottom, y),
    ],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}

/** Whether two outlines are the same one, to within a pixel. */
export function coincide(first, second) {
  const near = ([x, y], at) => Math.hypot(x - second[at][0], y - second[at][1]) < 1;
  return first.length === second.length && first.every(near);
}

/** The tightest rectangle along the outline's major axis, whose angle, in radians, points to the broader pole. */
export function frameAround(outline) {
  let [area, x1, y1, xx, yy, xy] = [0, 0, 0, 0, 0, 0];
  outline.forEach(([a, b], at) => {
    const [c, d] = outline[(at + 1) % outline.length];
    const cross = a * d - c * b;
    area += cross / 2;
    x1 += ((a + c) * cross) / 6;
    y1 += ((b + d) * cross) / 6;
    xx += ((a * a + a * c + c * c) * cross) / 12;
    yy += ((b * b + b * d + d * d) * cross) / 12;
    xy += ((2 * a * b + a * d + c * b + 2 * c * d) * cross) / 24;
  });
  const spread = (second, one, other) => (second - (one * other) / area) / area;
  const angle = Math.atan2(2 * spread(xy, x1, y1), spread(xx, x1, x1) - spread(yy, y1, y1)) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [left, top, right, bottom] = bounds(outline.map(([x, y]) => [x * cos + y * sin, y * cos - x * sin]));
  const [u, v] = [(left + right) / 2, (top + bottom) / 2];
  const [length, breadth] = [right - left, bottom - top];
  const [along, across] = [
    ((x1 * cos + y1 * sin) / area - u) / length,
    ((y1 * cos - x1 * sin) / area - v) / breadth,
  ];
  const isReversed = (Math.abs(along) >= Math.abs(across) ? along : across) < 0;
  return {
    x: u * cos - v * sin,
    y: u * sin + v * cos,
    angle: angle + (isReversed ? Math.PI : 0),
    length,
    breadth,
  };
}

/** A freehand stroke without the overshoots and slips that make it cross itself. */
export function untangled(stroke) {
  for (let i = 0; i < stroke.length - 2; i++) {
    for (let j = i + 2; j < stroke.length - (i ? 0 : 1); j++) {
      if (!meet(stroke[i], stroke[i + 1], stroke[j], stroke[(j + 1) % stroke.length])) continue;
      const loops = [stroke.slice(i + 1, j + 1), [...stroke.slice(0, i + 1), ...stroke.slice(j + 1)]];
      return untangled(enclosed(loops[0]) > enclosed(loops[1]) ? loops[0] : loops[1]);
    }
  }
  return stroke;
}

function turn([ax, ay], [bx, by], [cx, cy]) {
  return (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
}

function meet(a, b, c, d) {
  const sides = [turn(a, b, c), turn(a, b, d), turn(c, d, a), turn(c, d, b)];
  return sides.some(Boolean) && sides[0] * sides[1] <= 0 && sides[2] * sides[3] <= 0;
}

function enclosed(loop) {
  return Math.abs(
    loop.reduce((sum, point, at) => sum + turn([0, 0], point, loop[(at + 1) % loop.length]), 0),
  );
}
