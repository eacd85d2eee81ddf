// Brings a screenshot to its size in pixels and bytes.

import { fromBase64, toBase64 } from "../../lib/proof.js";

/** @import { Point } from "../../page/protocol.js" */

const LABEL_COLOR = "#d0006f";
const REDACTION_COLOR = "#404040";
// Scaling smears an edge into the pixels beside it.
const REDACTION_MARGIN = 2;
const JPEG_QUALITIES = [0.8, 0.6, 0.45];
const JPEG_FRAME_MARKER = 0xffc0;
// Enough to get past a colour profile.
const HEADER_CHARACTERS = 8192;

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {Point & Size} Box
 * @typedef {(context: OffscreenCanvasRenderingContext2D, source: ImageBitmap) => void} Overlay
 */

/**
 * Reads the size from the header, since decoding takes half as long as capturing.
 * @param {string} data base64
 * @param {string} type
 * @returns {Size | null}
 */
function declaredSize(data, type) {
  const header = new DataView(fromBase64(data.slice(0, HEADER_CHARACTERS)).buffer);
  if (type === "image/png") return { width: header.getUint32(16), height: header.getUint32(20) };
  // Each segment of a JPEG begins with a marker and its length.
  for (let at = 2; at + 9 <= header.byteLength; at += 2 + header.getUint16(at + 2)) {
    if (header.getUint16(at) === JPEG_FRAME_MARKER)
      return { width: header.getUint16(at + 7), height: header.getUint16(at + 5) };
  }
  return null;
}

/**
 * Lowers the quality first and the size after that, since coordinates are easiest at one to one.
 * @param {string} data base64
 * @param {string} type
 * @param {Size} wanted
 * @param {number} maxBytes
 * @param {Overlay} [overlay]
 */
export async function fitImage(data, type, wanted, maxBytes, overlay) {
  const size = overlay ? null : declaredSize(data, type);
  const rightSize =
    size && Math.abs(size.width - wanted.width) <= 1 && Math.abs(size.height - wanted.height) <= 1;
  if (rightSize && data.length * 0.75 <= maxBytes) return { mime_type: type, data, ...size };

  const source = await createImageBitmap(new Blob([fromBase64(data)], { type }));
  try {
    for (let shrink = 1; ; ) {
      const canvas = redraw(source, wanted.width * shrink, wanted.height * shrink, overlay);
      let blob = new Blob();
      for (const quality of type === "image/jpeg" ? JPEG_QUALITIES : [1]) {
        blob = await canvas.convertToBlob({ type, quality });
        if (blob.size > maxBytes) continue;
        const encoded = toBase64(new Uint8Array(await blob.arrayBuffer()));
        return { mime_type: type, data: encoded, width: canvas.width, height: canvas.height };
      }
      shrink *= Math.min(0.9, Math.sqrt(maxBytes / blob.size));
    }
  } finally {
    source.close();
  }
}

/**
 * @param {ImageBitmap} source
 * @param {number} width
 * @param {number} height
 * @param {Overlay} [overlay]
 */
function redraw(source, width, height, overlay) {
  const canvas = new OffscreenCanvas(Math.max(1, Math.round(width)), Math.max(1, Math.round(height)));
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { alpha: false, willReadFrequently: true })
  );
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, canvas.width, canvas.height);
  overlay?.(context, source);
  return canvas;
}

/**
 * Refs are drawn on the picture, so the page and the person never see them.
 * @param {{ref: string, box: Box}[]} labels
 * @param {Box} area what the picture shows, in the labels' coordinates
 * @returns {Overlay}
 */
export function drawLabels(labels, area) {
  return (context) => {
    const scale = context.canvas.width / area.width;
    context.font = "bold 11px sans-serif";
    context.strokeStyle = LABEL_COLOR;
    for (const { ref, box } of labels) {
      const [x, y] = [(box.x - area.x) * scale, (box.y - area.y) * scale];
      if (y + box.height * scale < 0) continue;
      const top = Math.max(0, y - 13);
      context.strokeRect(x, y, box.width * scale, box.height * scale);
      context.fillStyle = LABEL_COLOR;
      context.fillRect(x, top, context.measureText(ref).width + 4, 13);
      context.fillStyle = "#ffffff";
      context.fillText(ref, x + 2, top + 10);
    }
  };
}

/**
 * @param {Box[]} boxes
 * @param {Box} area what the picture shows, in the boxes' coordinates
 * @returns {Overlay}
 */
export function drawRedactions(boxes, area) {
  return (context) => {
    const [across, down] = [context.canvas.width / area.width, context.canvas.height / area.height];
    context.fillStyle = REDACTION_COLOR;
    for (const { x, y, width, height } of boxes) {
      context.fillRect(
        Math.floor((x - area.x) * across) - REDACTION_MARGIN,
        Math.floor((y - area.y) * down) - REDACTION_MARGIN,
        Math.ceil(width * across) + 2 * REDACTION_MARGIN,
        Math.ceil(height * down) + 2 * REDACTION_MARGIN,
      );
    }
  };
}

/**
 * Fills the canvas with one part of the source.
 * @param {OffscreenCanvasRenderingContext2D} context
 * @param {ImageBitmap} source
 * @param {Box} whole what the source shows
 * @param {Box} part
 */
export function enlargePart(context, source, whole, part) {
  const ratio = source.width / whole.width;
  const [x, y] = [Math.round((part.x - whole.x) * ratio), Math.round((part.y - whole.y) * ratio)];
  const { width, height } = context.canvas;
  context.drawImage(source, x, y, part.width * ratio, part.height * ratio, 0, 0, width, height);
}
