// The entry module for pages with exercises.

import { initExercise } from "./exercise/exercise.js";
import { editableSteps } from "./figures.js";

for (const { figure, step, player, panel } of editableSteps) {
  const { scene, target, aspect } = step;
  if (target) initExercise(figure, { scene, target, aspect, player, panel });
}
