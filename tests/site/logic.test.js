import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createNumberAdjuster } from "../../web/editor/numbers.js";
import { Input } from "../../web/player/input.js";

const cases = JSON.parse(readFileSync(new URL("../input-cases.json", import.meta.url), "utf8"));

for (const [name, events] of Object.entries(cases)) {
  test(`input state matches the native window: ${name}`, () => {
    const input = new Input();
    for (const event of events) {
      if (event === "releaseKeys") input.releaseKeys();
      else if (event.point) input.setPointer(event.point.at, event.point.down);
      else if (event.key) input.setKey(event.key.code, event.key.down);
      else {
        const { mouse, pointer, keys } = input.consumeFrame((position) => position);
        const listActiveKeys = (row) => [...Array(256).keys()].filter((code) => keys[256 * row + code] === 255);
        // Adding 0 normalizes -0 to 0.
        assert.deepEqual({ mouse: mouse.map((coordinate) => coordinate + 0), pointer, keys: [0, 1, 2].map(listActiveKeys) }, event.frame);
      }
    }
  });
}

test("adjusting a number literal preserves the surrounding tokens", () => {
  const drags = [
    ["r = 0.|3;", 5, "r = 0.35;"],
    ["r = -0.0|2;", 5, "r = 0.03;"],
    ["r = -0.0|2;", 2, "r = 0.00;"],
    ["a-0.0|2", -5, "a- -0.03"],
    ["a - 0.0|2", -5, "a - -0.03"],
    ["return.|500;", 15, "return 0.515;"],
    ["i < 1|0;", -3, "i < 7;"],
    ["1|2.", 1, "12.1"],
    ["1|2.", 0, "12."],
    ["vec|2(x)", 1, undefined],
    ["0x1|0", 1, undefined],
  ];
  for (const [marked, steps, expected] of drags) {
    assert.equal(createNumberAdjuster(marked.replace("|", ""), marked.indexOf("|"))?.(steps).text, expected, marked);
  }
});
