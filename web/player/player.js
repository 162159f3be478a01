import { findElement, showNotice } from "../dom.js";
import { deviceEvents } from "../gpu/device.js";
import { presentImage } from "../gpu/present.js";
import { isSceneAnimated } from "../gpu/streams.js";
import { analyzeUniformUsage, isReservedName, wrapTime } from "../gpu/uniforms.js";
import { getModules } from "../module-registry.js";
import { Animator } from "./animator.js";
import { Controls } from "./controls.js";
import { bindKeyEvents, bindPointerEvents } from "./input-events.js";
import { Input } from "./input.js";
import { Loader } from "./loader.js";
import { setIdle } from "./residency.js";
import { resolveSettings } from "./settings.js";
import { Transport } from "./transport.js";
/** @import { PlayerScene, PlayerStep } from "../types.js" */
/** @import { AudioOutput } from "../sound/audio-output.js" */
/** @import { DeviceButtons } from "./devices.js" */
/** @import { Version } from "./loader.js" */
/** @import { Playback } from "./playback.js" */

/** Caps `devicePixelRatio`, because phone screens exceed their GPUs' fill rate. */
const MAX_PIXEL_RATIO = 2;

/** Renders one figure's canvases while they are visible. */
export class Player {
  #figure;
  /** @type {PlayerScene[]} The step's scene, then an exercise's target. */
  #scenes;
  /** One canvas per scene. */
  #canvases;
  #notice;
  #controls;
  #transport;
  #loader;
  /** @type {DeviceButtons | undefined} Present if the step reads a capture device. */
  #devices;
  #animator;
  /** @type {AudioOutput | undefined} Present if the step has audio. */
  #audioOutput;
  /** The version whose shaders are running. */
  #version;
  /** @type {Version | undefined} The version that was running when the current frame began. */
  #versionAtFrameStart;
  #isAnimated = false;
  #readsMouse = false;
  #showsDifference = false;
  #isFigureVisible = false;
  #isPictureVisible = false;
  #isScheduled = false;
  /** Whether rendering has been requested. With reduced motion, the poster is displayed until the first interaction. */
  #isActivated = false;

  /**
   * @param {HTMLElement} figure
   * @param {PlayerStep} step
   */
  constructor(figure, { scene, target }) {
    this.#figure = figure;
    this.#scenes = target ? [scene, target] : [scene];
    this.#canvases = Array.from(figure.querySelectorAll("canvas"));
    this.#notice = findElement(figure, ".stage .notice");
    this.#controls = new Controls(findElement(figure, ".controls"), () => this.#requestRedraw());
    this.#transport = new Transport(findElement(figure, ".transport"), { onChange: () => this.#handlePlayStateChange(), seek: (time) => this.seek(time) });
    this.#loader = new Loader(this.#scenes, {
      onVersionChange: (version) => this.#applyVersion(version),
      onError: (message) => showNotice(this.#notice, message),
      onChange: () => this.#scheduleWork(),
    });
    this.#version = this.#loader.requestedVersion;
    const devices = [...new Set(this.#scenes.flatMap((scene) => scene.devices))];
    if (devices.length > 0) {
      const { DeviceButtons } = getModules("media");
      this.#devices = new DeviceButtons(findElement(figure, ".pictures"), devices, {
        onChange: () => this.#requestRedraw(),
        onMessage: (message) => showNotice(this.#notice, message),
      });
    }

    const input = new Input();
    this.#animator = new Animator({ input, getSettings: (time) => this.#getSettings(time) });
    for (const canvas of this.#canvases) {
      bindPointerEvents(canvas, input, () => this.#readsMouse && this.#requestRedraw());
      if (this.#scenes.some((scene) => scene.readsKeyboard)) bindKeyEvents(canvas, input, () => this.#requestRedraw());
    }
    this.#applyVersion(this.#version);
    // The poster covers the canvas until the first frame, so it receives the first press. Reduced motion does not apply to a step
    // that changes only on input.
    if (this.#readsMouse || this.#scenes.some((scene) => scene.readsKeyboard)) {
      findElement(figure, ".pictures").addEventListener("pointerdown", () => this.#isActivated || this.#requestRedraw());
      this.#isActivated = !this.#isAnimated;
    }
    if (scene.sounds.length > 0) this.#initAudioOutput();
    this.#observeVisibility();
    this.#transport.isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  /**
   * Runs `version` once the figure is visible. If it fails to compile, the previous version keeps running.
   * @param {Version} version
   */
  runVersion(version) {
    this.#loader.requestedVersion = version;
    this.#requestRedraw();
  }

  /** @param {number} time */
  seek(time) {
    this.#animator.seekTarget = time;
    this.#requestRedraw();
  }

  /** @param {number} time */
  pauseAt(time) {
    this.#transport.pauseAt(time);
  }

  /** @param {boolean} showsDifference Whether to display the difference image instead of an exercise's target. */
  showDifference(showsDifference) {
    this.#showsDifference = showsDifference;
    this.#requestRedraw();
  }

  /**
   * Returns the current value of each of `controls`, by name.
   * @param {import("../types.js").Control[]} controls
   */
  getControlValues(controls) {
    return this.#controls.getValues(controls);
  }

  /** The GPU memory in bytes that `unload` would free. */
  get bytes() {
    const renderers = this.#loader.playback?.renderers ?? [];
    const canvases = this.#canvases.map(({ width, height, hidden }) => (hidden ? 0 : 4 * width * height));
    return [...renderers.map(({ bytes }) => bytes), ...canvases].reduce((sum, bytes) => sum + bytes, 0);
  }

  /** Frees the GPU resources and displays the posters. */
  unload() {
    const { playback } = this.#loader;
    // Playing buffers restart at 0, because replaying them would take as long as the original playback.
    if (playback) this.#animator.abortTask(playback.hasBuffers && this.#transport.isPlaying ? 0 : playback.time);
    this.#loader.unload();
    for (const canvas of this.#canvases) Object.assign(canvas, { hidden: true, width: 1, height: 1 });
  }

  /** Creates the audio output, which starts on a click on the sound button, Play or the image. */
  #initAudioOutput() {
    const { AudioOutput } = getModules("media");
    const audioOutput = new AudioOutput(findElement(this.#figure, ".transport .sound"), () => (this.#transport.isPlaying = true));
    this.#audioOutput = audioOutput;
    for (const selector of [".transport .play", ".picture"]) {
      findElement(this.#figure, selector).addEventListener("click", () => this.#transport.isPlaying && audioOutput.startUnlessMuted());
    }
  }

  /** @param {Playback} playback */
  #playSound({ renderers, time }) {
    const clock = this.#animator.frameClock;
    if (clock === undefined || this.#speed === 0) this.#audioOutput?.stop();
    else this.#audioOutput?.syncToFrame(renderers[0].tracks, { time, clock, speed: this.#speed });
  }

  #observeVisibility() {
    const picture = findElement(this.#figure, ".picture");
    const pictures = findElement(this.#figure, ".pictures");
    new ResizeObserver(() => this.#loader.playback && this.#requestRedraw()).observe(picture);
    const visibility = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) {
        if (target === pictures) this.#isPictureVisible = isIntersecting;
        else this.#isFigureVisible = isIntersecting;
      }
      if (!this.#isPictureVisible) this.#devices?.closeAll();
      this.#animator.resetClock();
      this.#scheduleWork();
    });
    visibility.observe(pictures);
    visibility.observe(this.#figure);
    deviceEvents.addEventListener("lost", () => this.unload());
    deviceEvents.addEventListener("available", () => this.#loader.retry());
  }

  /** @param {Version} version */
  #applyVersion(version) {
    const [scene, target] = this.#scenes;
    const isChange = version !== this.#version;
    this.#version = version;
    const uses = [...version.uses, ...(target?.passes.flatMap((pass) => pass.uses) ?? [])];
    const { changesByItself, readsMouse } = analyzeUniformUsage(uses.filter((name) => !version.controls.some((control) => control.name === name)));
    const hasBuffers = this.#scenes.some(({ passes }) => passes.some((pass) => pass.outlastsFrame));
    this.#isAnimated = changesByItself || this.#scenes.some(isSceneAnimated);
    this.#readsMouse = readsMouse;
    this.#figure.classList.toggle("reads-mouse", readsMouse);
    this.#figure.classList.toggle("has-buffers", hasBuffers);
    if (this.#isAnimated) this.#transport.showBar(version.period);
    const isAdded = (/** @type {string} */ name) => !scene.controls.some((control) => control.name === name);
    // A plot's theme colors get no controls.
    const isShown = (/** @type {string} */ name) => uses.includes(name) && !(this.#figure.matches(".plot") && isReservedName(name));
    this.#controls.setControls(version.controls.filter(({ name }) => isShown(name) || isAdded(name)));

    this.#animator.isStale = true;
    const { playback } = this.#loader;
    // Buffers are comparable only after the same number of frames, so both scenes seek.
    if (isChange && target && playback?.hasBuffers) this.#animator.seekTarget = this.#transport.isPlaying ? 0 : playback.time;
  }

  /** @param {number} time In seconds. */
  #getSettings(time) {
    const [, ...targets] = this.#scenes;
    const devices = this.#devices?.open;
    return [this.#version, ...targets].map((version) => ({ devices, ...resolveSettings(version, this.#controls.overrides, time) }));
  }

  #handlePlayStateChange() {
    this.#animator.resetClock();
    if (this.#transport.isPlaying && this.#notice.dataset.reason === "heavy") this.#showNotice("", "");
    this.#isActivated = true;
    this.#scheduleWork();
  }

  #requestRedraw() {
    this.#isActivated = true;
    this.#animator.isStale = true;
    this.#scheduleWork();
  }

  /** Starts any pending loading, rendering or eviction of idle steps. */
  #scheduleWork() {
    const isVisible = this.#isFigureVisible || this.#isPictureVisible;
    setIdle(this, !isVisible && !this.#loader.isLoading);
    if (this.#speed === 0 || !this.#isPictureVisible) this.#audioOutput?.stop();
    if (!this.#isActivated || !isVisible) return;
    void this.#loader.update();
    const hasWork = this.#animator.isBusy || this.#speed > 0;
    if (this.#isScheduled || !hasWork || !this.#isPictureVisible || !this.#loader.playback) return;
    this.#isScheduled = true;
    requestAnimationFrame((clock) => this.#runTimeSlice(clock / 1000));
  }

  get #speed() {
    return this.#isAnimated && this.#transport.isPlaying ? this.#transport.speed : 0;
  }

  /** @param {number} clock The animation frame's timestamp, in seconds. */
  #runTimeSlice(clock) {
    this.#isScheduled = false;
    const { playback } = this.#loader;
    if (!playback || playback.device.isLost) return;
    if (!this.#animator.hasTask) this.#versionAtFrameStart = this.#version;
    const hasNewFrame = this.#animator.runTimeSlice(playback, { clock, speed: this.#speed, fullSize: this.#getFullSize(playback) });
    if (hasNewFrame && !playback.device.isLost) {
      this.#presentFrame(playback);
      this.#playSound(playback);
      if (this.#versionAtFrameStart === this.#version) this.#version.onFrame?.();
    }
    // During a seek the time display shows whole seconds, because repainting it competes for the GPU.
    this.#transport.showTime(playback.isCatchingUp ? Math.floor(playback.time) : playback.time);
    findElement(this.#figure, ".pictures").ariaBusy = String(this.#speed === 0 && this.#animator.isBusy);
    if (this.#speed > 0 && this.#animator.isTooSlow) {
      this.#transport.isPlaying = false;
      this.#showNotice("heavy", "Paused, because this step renders too slowly on this device.");
    }
    this.#scheduleWork();
  }

  /** @param {Playback} playback */
  #getFullSize({ device }) {
    const { width, height } = findElement(this.#figure, ".picture").getBoundingClientRect();
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO, device.maxTextureSize / Math.max(width, height));
    return { width: Math.max(Math.round(width * ratio), 1), height: Math.max(Math.round(height * ratio), 1) };
  }

  /** @param {Playback} playback */
  #presentFrame({ device, renderers, time }) {
    const [stepRenderer, target] = renderers;
    if (this.#canvases[0].hidden) {
      const usesHalfFloats = renderers.some((renderer) => renderer.usesHalfFloats);
      this.#showNotice("", usesHalfFloats ? "This device runs the step with half floats, so it may differ from the author's." : "");
    }
    presentImage(device, this.#canvases[0], stepRenderer.picture);
    if (target) presentImage(device, this.#canvases[1], target.picture, this.#showsDifference ? stepRenderer.picture : undefined);
    this.#controls.showValues(resolveSettings(this.#version, [], time).frameValues);
    this.#canvases[0].dataset.time = String(wrapTime(time, this.#version.period));
  }

  /**
   * @param {"heavy" | ""} reason
   * @param {string} message
   */
  #showNotice(reason, message) {
    this.#notice.dataset.reason = reason;
    showNotice(this.#notice, message);
  }
}
