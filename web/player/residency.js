/** The GPU memory budget for off-screen steps, which stay loaded so that they resume immediately. */
const MAX_IDLE_BYTES = 48 << 20;

/** @typedef {{readonly bytes: number, unload: () => void}} Resident */

/** @type {Set<Resident>} Ordered from least to most recently used. */
const idleResidents = new Set();

/**
 * Sets whether `resident` is idle, and evicts the least recently used steps until the rest fit `MAX_IDLE_BYTES`.
 * @param {Resident} resident
 * @param {boolean} isIdle
 */
export function setIdle(resident, isIdle) {
  if (isIdle) idleResidents.add(resident);
  else idleResidents.delete(resident);
  let bytes = Array.from(idleResidents).reduce((sum, entry) => sum + entry.bytes, 0);
  for (const oldest of idleResidents) {
    if (bytes <= MAX_IDLE_BYTES) break;
    bytes -= oldest.bytes;
    idleResidents.delete(oldest);
    oldest.unload();
  }
}
