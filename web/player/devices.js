import { createElement } from "../dom.js";
import { Microphone } from "../sound/microphone.js";
import { changeCaptureCount } from "../sound/session.js";
/** @import { Device as DeviceName } from "../types.js" */

/** @typedef {{camera?: HTMLVideoElement | ImageData, microphone?: Pick<Microphone, "readTexels" | "close">}} OpenDevices */

/** The overlay buttons that toggle the camera and the microphone for one figure, and indicate their state. */
export class DeviceButtons {
  /** @type {OpenDevices} */
  open = {};
  /** @type {Map<DeviceName, HTMLButtonElement>} */
  #buttons = new Map();
  /** @type {Map<DeviceName, MediaStream>} */
  #streams = new Map();
  /** @type {Map<DeviceName, Promise<MediaStream>>} The pending `getUserMedia` requests. */
  #requests = new Map();
  #callbacks;

  /**
   * @param {HTMLElement} pictures
   * @param {DeviceName[]} names
   * @param {{onChange: () => void, onMessage: (message: string) => void}} callbacks
   */
  constructor(pictures, names, callbacks) {
    this.#callbacks = callbacks;
    for (const name of names) {
      const toggleDevice = () => (this.#streams.has(name) ? this.#closeDevice(name) : void this.#requestDevice(name));
      this.#buttons.set(name, createElement("button", { type: "button", onclick: toggleDevice }));
      this.#updateButton(name);
    }
    pictures.append(createElement("div", { className: "devices" }, ...this.#buttons.values()));
  }

  /** Closes all devices and cancels pending requests. Called when the figure leaves the viewport. */
  closeAll() {
    this.#requests.clear();
    for (const name of this.#streams.keys()) this.#closeDevice(name);
  }

  /** @param {DeviceName} name */
  async #requestDevice(name) {
    if (this.#requests.has(name)) return;
    if (name === "microphone") changeCaptureCount(1);
    try {
      if (!navigator.mediaDevices) throw new Error("the page must be served over HTTPS");
      // Disables speech processing, which would distort music.
      const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
      const request = navigator.mediaDevices.getUserMedia(name === "camera" ? { video: true } : { audio });
      this.#requests.set(name, request);
      const stream = await request;
      if (this.#requests.get(name) === request) this.#attachStream(name, stream);
      else stopStream(stream);
    } catch (error) {
      this.#callbacks.onMessage(`Failed to open the ${name}: ${/** @type {Error} */ (error).message}`);
    }
    this.#requests.delete(name);
    if (name === "microphone") changeCaptureCount(-1);
  }

  /**
   * @param {DeviceName} name
   * @param {MediaStream} stream
   */
  #attachStream(name, stream) {
    this.#streams.set(name, stream);
    this.#callbacks.onMessage("");
    this.#updateButton(name);
    for (const track of stream.getTracks()) track.onended = () => this.#closeDevice(name);
    if (name === "camera") {
      this.open.camera = createElement("video", { srcObject: stream, muted: true, playsInline: true, onloadeddata: this.#callbacks.onChange });
      this.open.camera.play().catch(() => this.#closeDevice(name));
    } else {
      this.open.microphone = new Microphone(stream);
    }
    this.#callbacks.onChange();
  }

  /** @param {DeviceName} name */
  #closeDevice(name) {
    const stream = this.#streams.get(name);
    if (!stream) return;
    stopStream(stream);
    this.#streams.delete(name);
    if (name === "microphone") this.open.microphone?.close();
    delete this.open[name];
    this.#updateButton(name);
    this.#callbacks.onChange();
  }

  /** @param {DeviceName} name */
  #updateButton(name) {
    const button = /** @type {HTMLButtonElement} */ (this.#buttons.get(name));
    const isOpen = this.#streams.has(name);
    button.textContent = isOpen ? `The ${name} is on` : `Allow the ${name}`;
    button.title = isOpen ? "Turn it off" : "What it gives stays in this page";
    button.classList.toggle("open", isOpen);
  }
}

/** @param {MediaStream} stream */
function stopStream(stream) {
  for (const track of stream.getTracks()) track.stop();
}
