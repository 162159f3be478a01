// Videos and the camera, as `Stream`s.

import { GL } from "./device.js";
import { createSurface, getByteStorage, getSrgbStorage } from "./surfaces.js";
import { DownloadError, loadScriptBytes, resolveSiteUrl } from "./texels.js";
/** @import { PlayerVideo, Sampler } from "../types.js" */
/** @import { Device } from "./device.js" */
/** @import { FrameState } from "./uniforms.js" */

/** The tolerance in seconds by which a frame may be displayed before its timestamp, as in `glyphtoy render`. */
const TIME_TOLERANCE = 0.0006;
/** Above this drift from the clock, a playing video seeks. Below it, the playback rate is adjusted. */
const MAX_DRIFT_SECONDS = 0.4;
/** The video pauses after this long with no update, which happens when its step is paused or off screen. */
const IDLE_TIMEOUT_MS = 300;
const CLOSED_CAMERA_RESOLUTION = [640, 480, 1];
const BLACK = [0, 0, 0, 255];

/** A texture of a video element's current frame. It is black until the first upload. */
class ElementTexture {
  #device;
  #sampler;
  #storage;

  /**
   * @param {Device} device
   * @param {Sampler} sampler
   */
  constructor(device, sampler) {
    this.#device = device;
    this.#sampler = sampler;
    this.#storage = sampler.srgb ? getSrgbStorage() : getByteStorage();
    this.surface = createSurface(device, { width: 1, height: 1 }, this.#storage, new Uint8Array(BLACK));
  }

  /** @param {HTMLVideoElement | ImageData} source */
  uploadFrame(source) {
    const { gl } = this.#device;
    gl.bindTexture(GL.TEXTURE_2D, this.surface.texture);
    gl.pixelStorei(GL.UNPACK_FLIP_Y_WEBGL, this.#sampler.flip);
    gl.texImage2D(GL.TEXTURE_2D, 0, this.#storage.format, GL.RGBA, GL.UNSIGNED_BYTE, source);
    gl.pixelStorei(GL.UNPACK_FLIP_Y_WEBGL, false);
    const [width, height] = source instanceof ImageData ? [source.width, source.height] : [source.videoWidth, source.videoHeight];
    Object.assign(this.surface, { width, height, hasMipmaps: false });
  }

  dispose() {
    this.#device.gl.deleteTexture(this.surface.texture);
  }
}

export class CameraStream extends ElementTexture {
  resolution = CLOSED_CAMERA_RESOLUTION;

  /** @param {FrameState} moment */
  updateTexture({ devices }) {
    const camera = devices?.camera;
    const isOpen = camera !== undefined && (camera instanceof ImageData || camera.readyState >= camera.HAVE_CURRENT_DATA);
    this.uploadFrame(isOpen ? camera : new ImageData(new Uint8ClampedArray(BLACK), 1));
    this.resolution = isOpen ? [this.surface.width, this.surface.height, 1] : CLOSED_CAMERA_RESOLUTION;
    return true;
  }
}

/** A video texture. While paused it seeks to the exact frame, and during playback it is synchronized with the clock. */
export class VideoStream extends ElementTexture {
  time = 0;
  #file;
  #video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, preload: "auto" });
  /** @type {number | undefined} The latest seek target, or undefined if the video has played since. */
  #lastSeekTime;
  /** @type {number | undefined} */
  #idleTimer;
  /** False if autoplay is blocked, as in some phones' low power mode. */
  #canAutoplay = true;
  #isDisposed = false;

  /**
   * @param {Device} device
   * @param {PlayerVideo} file
   * @param {Sampler} sampler
   */
  constructor(device, file, sampler) {
    super(device, sampler);
    this.#file = file;
    this.#video.loop = file.loopDuration === file.duration;
    this.resolution = [file.width, file.height, 1];
  }

  async load() {
    const blob = await downloadVideo(this.#file.path);
    if (this.#isDisposed) return;
    const video = this.#video;
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = resolve;
      video.onerror = () => reject(new Error(`This browser cannot decode the video ${this.#file.path}.`));
      video.src = URL.createObjectURL(blob);
      video.load();
    });
  }

  /** @param {FrameState} moment */
  updateTexture({ time, period, speed = 0 }) {
    const video = this.#video;
    const { duration, delay, loopDuration } = this.#file;
    this.time = wrapToDuration(period === null ? time : wrapToDuration(time, period), loopDuration);
    // Outside the video stream, its first or last frame is displayed.
    const position = Math.max(Math.min(this.time - delay, duration - 2 * TIME_TOLERANCE), 0);
    const isInStream = this.time >= delay && this.time < delay + duration;
    // After a media error, the texture keeps its last frame.
    if (video.error) return true;
    if (video.seeking) return false;

    const offset = position - video.currentTime;
    const drift = video.loop ? offset - duration * Math.round(offset / duration) : offset;
    const shouldPlay = speed > 0 && isInStream && this.#canAutoplay && this.#lastSeekTime !== position;
    if (shouldPlay && Math.abs(drift) < MAX_DRIFT_SECONDS * Math.max(speed, 1)) {
      this.#syncPlaybackRate(speed, drift);
    } else if (this.#lastSeekTime !== position) {
      video.pause();
      video.currentTime = position + TIME_TOLERANCE;
      this.#lastSeekTime = position;
      return false;
    }
    if (video.readyState < video.HAVE_CURRENT_DATA) return false;
    this.uploadFrame(video);
    return true;
  }

  /**
   * @param {number} speed
   * @param {number} drift The clock time minus the video time, in seconds.
   */
  #syncPlaybackRate(speed, drift) {
    const video = this.#video;
    this.#lastSeekTime = undefined;
    // The rate is quantized, because each change can drop a frame.
    const rate = Math.min(Math.max(speed * (1 + Math.round(20 * drift) / 10), 1 / 16), 16);
    if (video.playbackRate !== rate) video.playbackRate = rate;
    // Playing a video that has ended would restart it.
    if (video.paused && !video.ended) video.play().catch((/** @type {Error} */ error) => (this.#canAutoplay = error.name !== "NotAllowedError"));
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => video.pause(), IDLE_TIMEOUT_MS);
  }

  dispose() {
    super.dispose();
    this.#isDisposed = true;
    URL.revokeObjectURL(this.#video.src);
    this.#video.removeAttribute("src");
    this.#video.load();
  }
}

/**
 * Returns `time` modulo `length`. A result within `TIME_TOLERANCE` of `length` wraps to 0.
 * @param {number} time
 * @param {number} length
 */
function wrapToDuration(time, length) {
  return (time % length) + TIME_TOLERANCE >= length ? 0 : time % length;
}

/**
 * Downloads a whole video, so that seeking needs no range requests. Under `file://` it is loaded as a script.
 * @param {string} path
 */
async function downloadVideo(path) {
  const type = `video/${path.split(".").at(-1)}`;
  try {
    if (resolveSiteUrl(path).protocol === "file:") return new Blob([await loadScriptBytes(`${path}.js`)], { type });
    const response = await fetch(resolveSiteUrl(path));
    if (!response.ok) throw new Error(response.statusText);
    return new Blob([await response.blob()], { type });
  } catch (cause) {
    throw new DownloadError(`${path} failed to load.`, { cause });
  }
}
