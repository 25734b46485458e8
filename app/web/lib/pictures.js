// Upright pictures of valves, each with its own scale: `{canvas, umPerPx}`.

import { request } from "./api.js";
import { el } from "./dom.js";
import { frameAround } from "./geometry.js";

const SIDE = 512;

// Within one visit a browser reuses an <img>'s picture without asking, unless its address differs.
const redrawn = new Map();

export function thumbnailUrl(specimenId, side = 280) {
  return `/v1/specimens/${specimenId}/upright?size=${side}${redrawn.get(specimenId) ?? ""}`;
}

export function noteRedrawn(specimenId) {
  redrawn.set(specimenId, `&redrawn=${Date.now()}`);
}

export async function storedValve(specimenId, signal) {
  const response = await request(`/v1/specimens/${specimenId}/upright?size=${SIDE}`, { signal });
  const bitmap = await createImageBitmap(await response.blob());
  const canvas = el("canvas", { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
  return { canvas, umPerPx: Number(response.headers.get("X-Um-Per-Px")) || null };
}

/** Cut from a capture that only the browser holds, with the margin that the service gives stored ones. */
export function cutValve(capture, outline) {
  const frame = frameAround(outline);
  const margin = 0.04 * frame.length + 0.1 * frame.breadth;
  const zoom = SIDE / (frame.length + margin);
  const canvas = el("canvas", { width: Math.ceil(zoom * (frame.breadth + margin)), height: SIDE });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.translate(canvas.width / 2, canvas.height / 2);
  context.scale(zoom, zoom);
  context.rotate(-Math.PI / 2 - frame.angle);
  context.drawImage(capture.bitmap, -frame.x - 0.5, -frame.y - 0.5, capture.width, capture.height);
  return { canvas, umPerPx: capture.umPerPx && capture.umPerPx / zoom };
}
