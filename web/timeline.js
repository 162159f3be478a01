// The entry module for pages with keyframes. It runs before `figures.js`.

import { registerModules } from "./module-registry.js";
import { applyCamera } from "./timeline/camera.js";
import { sampleTracks } from "./timeline/tracks.js";

export const TIMELINE_MODULES = { applyCamera, sampleTracks };

registerModules("timeline", TIMELINE_MODULES);
