"use strict";
// Records what this document's audio and video elements play. It taps them, so they sound as before.

relayd.define("features/audio.js", ({ require, module }) => {
  const { PAGE_ID } = require("../dom/document.js");
  const { selectIn } = require("../dom/nodes.js");
  const { allRoots, MAX_SHADOW_SEARCH } = require("../dom/tree.js");

  const AUDIO_CHUNK_MS = 250;
  const MEDIA_SEARCH_MS = 1000;

  /** @type {AudioTap | undefined} */
  let audioTap;

  class AudioTap {
    /** @type {Set<HTMLMediaElement>} */
    #elements = new Set();
    /** @type {WeakMap<HTMLMediaElement, MediaStream>} */
    #captures = new WeakMap();
    /** @type {Map<MediaStreamTrack, MediaStreamAudioSourceNode>} */
    #mixed = new Map();
    /** @type {MediaStreamAudioDestinationNode | undefined} */
    #mixer;
    /** @type {MediaRecorder | undefined} */
    #recorder;
    #stopping = new AbortController();
    #timer = setInterval(() => this.search(), MEDIA_SEARCH_MS);
    #sending = Promise.resolve();
    /** @type {Set<string>} why elements that play cannot be heard */
    obstacles = new Set();
    playing = 0;

    /** @param {string} stream */
    constructor(stream) {
      this.stream = stream;
      const options = { capture: true, signal: this.#stopping.signal };
      addEventListener("play", ({ target }) => this.#watch(target), options);
      addEventListener(
        stream,
        (event) => this.#watch(/** @type {FocusEvent} */ (event).relatedTarget),
        options,
      );
    }

    /** The events of media do not leave a shadow root. */
    search() {
      if (!chrome.runtime?.id) return this.stop();
      for (const root of allRoots(MAX_SHADOW_SEARCH)) {
        for (const element of selectIn(root, "audio,video")) this.#watch(element);
      }
      this.#update();
    }

    /** @param {EventTarget | null} element */
    #watch(element) {
      if (!(element instanceof HTMLMediaElement) || this.#elements.has(element)) return;
      this.#elements.add(element);
      for (const type of ["playing", "pause", "ended", "emptied", "volumechange"])
        element.addEventListener(type, this.#update, { signal: this.#stopping.signal });
    }

    /** @param {HTMLMediaElement} element */
    #trackOf(element) {
      /** @param {MediaStream | undefined} stream */
      const live = (stream) => stream?.getAudioTracks().findLast((track) => track.readyState === "live");
      if (element.srcObject instanceof MediaStream) return live(element.srcObject);
      try {
        if (element.mediaKeys) throw new DOMException("protected", "NotSupportedError");
        if (!live(this.#captures.get(element)))
          this.#captures.set(element, Reflect.get(element, "captureStream").call(element));
      } catch (error) {
        const foreign = error instanceof DOMException && error.name === "SecurityError";
        this.obstacles.add(foreign ? "cross-origin" : "protected");
      }
      const capture = this.#captures.get(element);
      for (const picture of capture?.getVideoTracks() ?? []) picture.stop();
      // After a change of source, a capture that was allowed goes silent without a word.
      if (live(capture)?.muted) this.obstacles.add("cross-origin");
      return live(capture);
    }

    #update = () => {
      const playing = [...this.#elements].filter(
        (each) => !each.paused && !each.ended && each.readyState > 1,
      );
      const loud = playing.filter((each) => !each.muted);
      this.obstacles.clear();
      this.playing = playing.length;
      const tracks = (loud.length > 0 ? loud : playing).flatMap((each) => this.#trackOf(each) ?? []);
      // A mixer keeps one file going across elements, but runs only in a page that has had input.
      const track = navigator.userActivation.hasBeenActive ? this.#mix(tracks) : tracks.at(-1);
      const recorder = this.#recorder;
      if (!track) {
        if (recorder?.state !== "recording") return;
        recorder.requestData();
        recorder.pause();
      } else if (!recorder || recorder.state === "inactive" || recorder.stream.getTracks()[0] !== track) {
        this.#record(track);
      } else if (recorder.state === "paused") {
        recorder.resume();
      }
    };

    /** @param {MediaStreamTrack[]} tracks */
    #mix(tracks) {
      for (const [track, source] of this.#mixed) {
        if (tracks.includes(track)) continue;
        source.disconnect();
        this.#mixed.delete(track);
      }
      if (tracks.length === 0) return undefined;
      this.#mixer ??= new AudioContext().createMediaStreamDestination();
      const context = /** @type {AudioContext} */ (this.#mixer.context);
      for (const track of tracks.filter((each) => !this.#mixed.has(each))) {
        const source = context.createMediaStreamSource(new MediaStream([track]));
        source.connect(this.#mixer);
        this.#mixed.set(track, source);
      }
      return this.#mixer.stream.getTracks()[0];
    }

    /** @param {MediaStreamTrack} track */
    #record(track) {
      this.#endFile();
      const recorder = new MediaRecorder(new MediaStream([track]), { mimeType: "audio/webm;codecs=opus" });
      const file = { name: `${PAGE_ID} ${performance.now()}`, began: Date.now() };
      let chunks = 0;
      recorder.ondataavailable = ({ data }) => {
        if (data.size === 0) return;
        const header = chunks++ === 0;
        this.#sending = this.#sending.then(() => this.#send(recorder, data, { ...file, header }));
      };
      recorder.start(AUDIO_CHUNK_MS);
      this.#recorder = recorder;
    }

    /**
     * @param {MediaRecorder} recorder
     * @param {Blob} blob
     * @param {object} file
     */
    async #send(recorder, blob, file) {
      const data = btoa(
        Array.from(new Uint8Array(await blob.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""),
      );
      const message = { type: "audioChunk", stream: this.stream, url: location.href, data, ...file };
      const verdict = await chrome.runtime?.sendMessage(message).catch(() => undefined);
      if (verdict === "restart" && recorder === this.#recorder) {
        this.#endFile();
        this.#update();
      } else if (!verdict) {
        this.stop();
      }
    }

    #endFile() {
      if (this.#recorder?.state !== "inactive") this.#recorder?.stop();
      this.#recorder = undefined;
    }

    stop() {
      if (this.#stopping.signal.aborted) return;
      this.#stopping.abort();
      clearInterval(this.#timer);
      this.#endFile();
      for (const element of this.#elements) {
        for (const track of this.#captures.get(element)?.getTracks() ?? []) track.stop();
      }
      this.#elements.clear();
      /** @type {AudioContext | undefined} */ (this.#mixer?.context)?.close();
      dispatchEvent(new Event(`${this.stream}-end`));
      if (audioTap === this) audioTap = undefined;
    }
  }

  /** @param {{stream: string}} input */
  function startAudio({ stream }) {
    if (audioTap?.stream !== stream) audioTap?.stop();
    const fresh = !audioTap;
    const tap = audioTap ?? new AudioTap(stream);
    audioTap = tap;
    tap.search();
    return { fresh, playing: tap.playing, obstacles: [...tap.obstacles] };
  }

  /** @param {{stream: string}} input */
  function stopAudio({ stream }) {
    if (audioTap?.stream === stream) audioTap.stop();
  }

  module.exports = { startAudio, stopAudio };
});
