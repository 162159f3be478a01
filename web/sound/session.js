// Selects Safari's audio session type. The mute switch silences Web Audio unless the type is "playback",
// and that type prevents capture.

let isPlaybackActive = false;
let captureCount = 0;

/** @param {boolean} isActive Whether a figure's sound is on. */
export function setPlaybackActive(isActive) {
  isPlaybackActive = isActive;
  updateSessionType();
}

/** @param {1 | -1} delta 1 when a microphone is requested or opened; -1 when that request ends or it closes. */
export function changeCaptureCount(delta) {
  captureCount += delta;
  updateSessionType();
}

function updateSessionType() {
  const { audioSession } = /** @type {{audioSession?: {type: string}}} */ (navigator);
  if (audioSession) audioSession.type = captureCount > 0 ? "play-and-record" : isPlaybackActive ? "playback" : "auto";
}
