import { currentClip, setClip } from "../input/clipboard.js";

/** @param {import("../sessions/call.js").Call} call */
export async function clipboard(call) {
  const { op, text = "" } = call.payload;
  // Fetched for set too, or a page's late copy would replace the text afterwards.
  const clip = await currentClip(call);
  if (op === "get") return { text: clip["text/plain"] ?? "" };
  setClip(call, { "text/plain": text });
  return { text };
}
