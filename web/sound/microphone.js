import { RedTexture } from "../gpu/surfaces.js";
import { LANGUAGE } from "../language.js";
import { FFT_SIZE, SOUND_TEXTURE } from "./analyzer.js";
import { changeCaptureCount } from "./session.js";
/** @import { Device } from "../gpu/device.js" */
/** @import { FrameState } from "../gpu/uniforms.js" */

/** The texels of silence: a zero spectrum and a waveform at the midpoint. */
const SILENT_ROWS = new Uint8Array(2 * SOUND_TEXTURE.width).fill(128, SOUND_TEXTURE.width);

/** Analyzes live input with an `AnalyserNode`. */
export class Microphone {
  #context;
  #analyzer;

  /** @param {MediaStream} stream */
  constructor(stream) {
    this.#context = new AudioContext();
    this.#analyzer = new AnalyserNode(this.#context, { fftSize: FFT_SIZE });
    this.#context.createMediaStreamSource(stream).connect(this.#analyzer);
    changeCaptureCount(1);
  }

  /** Returns the spectrum row, then the waveform row. */
  readTexels() {
    const spectrum = new Uint8Array(FFT_SIZE / 2);
    const waveform = new Uint8Array(FFT_SIZE);
    this.#analyzer.getByteFrequencyData(spectrum);
    this.#analyzer.getByteTimeDomainData(waveform);
    // Firefox captures only at the device's sample rate, so the rows are resampled to `LANGUAGE.sampleRate`.
    const ratio = this.#context.sampleRate / LANGUAGE.sampleRate;
    const { width } = SOUND_TEXTURE;
    const rows = new Uint8Array(2 * width);
    for (let index = 0; index < width; index++) {
      rows[index] = spectrum[Math.round(index / ratio)];
      rows[width + index] = waveform[Math.round(index * ratio)] ?? 128;
    }
    return rows;
  }

  close() {
    void this.#context.close();
    changeCaptureCount(-1);
  }
}

/** The microphone's spectrum and waveform, as a `Stream`. */
export class MicrophoneStream extends RedTexture {
  /** @param {Device} device */
  constructor(device) {
    super(device, SOUND_TEXTURE);
  }

  /** @param {FrameState} moment */
  updateTexture({ devices }) {
    this.uploadLevels(devices?.microphone?.readTexels() ?? SILENT_ROWS);
    return true;
  }
}
