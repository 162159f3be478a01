/** Version 1.0, names in UTF-8, no compression, and midnight on 1 January 1980. */
const FIXED_FIELDS = [10, 0x800, 0, 0, 0x21].flatMap((field) => encodeLittleEndian(field, 2));

/**
 * Creates an uncompressed ZIP archive.
 * @param {Map<string, Uint8Array<ArrayBuffer>>} files The contents by file name.
 */
export function createZip(files) {
  const encoder = new TextEncoder();
  const entries = [];
  const directory = [];
  let offset = 0;
  for (const [fileName, data] of files) {
    const name = encoder.encode(fileName);
    const sizes = [computeCrc32(data), data.length, data.length].flatMap((field) => encodeLittleEndian(field, 4));
    const fields = [...FIXED_FIELDS, ...sizes, ...encodeLittleEndian(name.length, 2), 0, 0];
    const header = Uint8Array.of(0x50, 0x4b, 3, 4, ...fields, ...name);
    entries.push(header, data);
    // The zeros are the comment length, the disk number and the file attributes.
    directory.push(0x50, 0x4b, 1, 2, 10, 0, ...fields, ...Array(10).fill(0), ...encodeLittleEndian(offset, 4), ...name);
    offset += header.length + data.length;
  }
  const count = encodeLittleEndian(files.size, 2);
  const end = [0x50, 0x4b, 5, 6, 0, 0, 0, 0, ...count, ...count, ...encodeLittleEndian(directory.length, 4), ...encodeLittleEndian(offset, 4), 0, 0];
  return new Blob([...entries, Uint8Array.from(directory), Uint8Array.from(end)], { type: "application/zip" });
}

/** @param {Uint8Array} bytes */
function computeCrc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/**
 * @param {number} value
 * @param {number} length
 */
function encodeLittleEndian(value, length) {
  return Array.from({ length }, (_, index) => (value >>> (8 * index)) & 255);
}
