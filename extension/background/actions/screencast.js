import { Failure } from "../base/failure.js";
import { watchFrames } from "../features/streams/frame-capture.js";
import { Stream, streamOf } from "../features/streams/streams.js";
import { enterPage } from "../page-client/page.js";

/** @type {WeakMap<Stream, ReturnType<typeof watchFrames>>} */
const watches = new WeakMap();

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function screencast(call, tab) {
  const { op } = call.payload;
  if (op === "stop") {
    const stream = streamOf(tab, "screencast");
    stream?.end();
    return { id: stream?.id ?? "" };
  }
  await enterPage(call, tab);
  const stream = streamOf(tab, "screencast");
  if (op === "start") return { id: (stream ?? start(tab)).id };
  const watch = stream && watches.get(stream);
  if (!watch) {
    const hint = "Start one with `screencast op=start`, or take a `screenshot`.";
    throw new Failure("validation_error", "No screencast is running in this tab.", hint);
  }
  call.awaiting = "the page to be drawn";
  await call.step(tab, watch.force);
  return { id: stream.id };
}

/** @param {import("../sessions/session-tab.js").SessionTab} tab */
function start(tab) {
  const stream = new Stream(tab, "screencast", () => watch.stop());
  const watch = watchFrames(tab, { masked: true }, ({ mime_type, data }) => stream.push({ mime_type, data }));
  watches.set(stream, watch);
  return stream;
}
