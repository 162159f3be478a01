// The entry module for pages with sound, video or devices. It runs before `figures.js`.

import { StackedAlphaStream } from "./gpu/stacked-alpha.js";
import { CameraStream, VideoStream } from "./gpu/video.js";
import { registerModules } from "./module-registry.js";
import { DeviceButtons } from "./player/devices.js";
import { MicrophoneStream } from "./sound/microphone.js";
import { AudioOutput } from "./sound/audio-output.js";
import { SoundStream } from "./sound/stream.js";
import { BLOCK_SIDE, Track } from "./sound/track.js";

export const MEDIA_MODULES = { BLOCK_SIDE, CameraStream, DeviceButtons, MicrophoneStream, SoundStream, AudioOutput, StackedAlphaStream, Track, VideoStream };

registerModules("media", MEDIA_MODULES);
