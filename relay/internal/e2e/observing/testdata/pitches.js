// Gives the pitch of each tenth of a second of a WebM file, to the nearest 20 Hz.
async (base64) => {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const samples = (await new OfflineAudioContext(1, 1, 48000).decodeAudioData(bytes.buffer)).getChannelData(
    0,
  );
  const pitches = [];
  for (let start = 0; start + 4800 < samples.length; start += 4800) {
    let rises = 0;
    for (let at = start; at < start + 4800; at++) if (samples[at] < 0.05 && samples[at + 1] >= 0.05) rises++;
    pitches.push(Math.round(rises / 2) * 20);
  }
  return ` ${pitches.join(" ")} `;
};
