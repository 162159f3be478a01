/** Runs in the page: returns the mean absolute difference, in 8-bit levels, between `canvas` and the base64 `png`. */
export async function computeMeanDifference(canvas, png) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (character) => character.charCodeAt(0))]));
  const referenceContext = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  referenceContext.drawImage(bitmap, 0, 0);
  const [actual, expected] = [canvas.getContext("2d"), referenceContext].map((context) => context.getImageData(0, 0, canvas.width, canvas.height).data);
  return actual.reduce((sum, level, index) => sum + Math.abs(level - expected[index]), 0) / (actual.length * 0.75);
}
