/** Generates SVG drawings from random combinations of SVG and CSS features. */

/** The width and height of each drawing, in pixels. */
export const SIZE = 128;

const SHAPES = [
  'rect x="20" y="25" width="40" height="30"',
  'rect x="30%" y="10" width="0.4in" height="50%" rx="8"',
  'rect x="15" y="40" width="3em" height="30" rx="40" ry="6"',
  'circle cx="55" cy="45" r="22"',
  'circle cx="40%" cy="60%" r="15%"',
  'ellipse cx="45" cy="55" rx="30" ry="14"',
  'polygon points="50,15 70,80 18,38 82,38 30,80"',
  'polyline points="20 70 40 25 60 65 80 30"',
  'line x1="20" y1="30" x2="75" y2="60" stroke="red" stroke-width="4"',
  'path d="M25 25h50v50h-50zM40 40h20v20h-20z"',
  'path d="M20 60C30 10 60 20 55 50S80 80 85 45"',
  'path d="M25 55Q40 20 55 50T80 50L50 85z" pathLength="90"',
  'path d="M30 50a22 14 30 1 1 30 18z"',
  'path d="M30 30h0M60 40zM40 65h30" stroke="red" stroke-width="9"',
];

/** Declarations that are emitted as attributes, in a `style` attribute or in a style sheet. */
const PROPERTIES = [
  "fill:None", "fill:none;stroke:#06c;stroke-width:6", "fill:TRANSPARENT;stroke:Red;stroke-width:5%", "fill:currentcolor", "fill:inherit",
  "fill:var(--paint)", "fill:var(--missing, var(--paint));stroke:VAR(--missing,blue);stroke-width:var(--width)", "fill:current", "stroke:null",
  "fill:url(#gradient)", "fill:url(#missing)", "fill:url(#missing) green", "fill:url(#stopless)", "fill:oklch(60% 0.2 30)", "fill-opacity:0;stroke:red;stroke-width:4",
  "fill-rule:EvenOdd", "opacity:80%", "visibility:hidden", "visibility:visible", "display:NONE", "display:inline", "font-size:10px", "font-size:80%",
  "stroke:black;stroke-width:0.4em;stroke-linecap:Round;stroke-linejoin:round", "stroke:black;stroke-width:7;stroke-linecap:square;stroke-linejoin:bevel",
  "stroke:black;stroke-width:5;stroke-miterlimit:1.5", "stroke:black;stroke-width:4;stroke-linejoin:arcs", "stroke-width:-3", "stroke:initial", "stroke:unset",
  "fill:none;stroke:black;stroke-width:4;stroke-dasharray:13,6 4;stroke-dashoffset:-7", "fill:none;stroke:black;stroke-width:5;stroke-dasharray:0 12%;stroke-linecap:round",
  "marker-start:url(#arrow);marker-end:url(#arrow)", "marker-mid:url(#dot);marker-end:url(#dot)", "paint-order:stroke", "overflow:visible",
  "clip-path:url(#clip)", "clip-path:url('#relative-clip')", "clip-path:url(#nested-clip)", "clip-path:url(#missing)", "mask:url(#mask)", "mask:url(#alpha-mask)", "mask:url(#missing)",
  "filter:url(#missing)", "transform-origin:center", "transform-origin:30px 70%", "transform-origin:bottom left", "shape-rendering:geometricPrecision",
];

const CSS_PROPERTIES = [
  "transform:rotate(25deg);transform-origin:50px 50px", "transform:translate(12px,-10%)", "transform:translateX(1em) scale(0.8, 110%)", "transform:none",
  "transform:skewX(0.2rad) translateY(3mm)", "transform:matrix(0.9,0.2,-0.1,0.8,8,2)", "-webkit-transform:scaleY(0.7)",
  "transform-box:fill-box;transform-origin:50% 50%;transform:Rotate(0.1turn)", "transform-box:fill-box;transform:translate(25%,10%) scale(0.7)", "transform-box:fill-box",
  "r:12px", "cx:30px;cy:35%", "x:5px;width:55px", "height:20%;ry:5px", "rx:auto", "d:path('M20 20L80 35L35 80Z')",
  "clip-path:inset(0 40% 0 0)", "clip-path:inset(10% 5px round 12px) fill-box", "clip-path:circle(40%) fill-box", "clip-path:circle(at 40px 45px) view-box",
  "clip-path:ellipse(30px 20% at left 40%) fill-box", "clip-path:polygon(evenodd, 0 0, 100% 20%, 30% 100%) fill-box", "clip-path:path('M0 0H60L20 90Z') view-box",
  "--paint:none;stroke:red;stroke-width:3px", "--width:calc(1px)/* unused */;--width:8px", "fill:red !important", "FILL:none!IMPORTANT;stroke:red;stroke-width:4",
  "marker:url(#dot)", "mix-blend-mode:multiply;isolation:isolate", "font-family:'A;B';-inkscape-stroke:none;line-height:125%;enable-background:new",
];

/** Pairs of an unsupported declaration and the text that its error must contain. */
const UNSUPPORTED_PROPERTIES = [
  ["rotate:20deg", "`rotate`"], ["transform:rotateX(60deg)", "rotateX"], ["stroke:red;stroke-width:calc(2px + 3%)", "calc("], ["filter:blur(3px)", "blur("],
  ["offset-path:path('M9 9H50')", "`offset-path`"], ["stroke:red;vector-effect:non-scaling-stroke", "non-scaling"], ["fill:var(--missing)", "var(--missing)"],
  ["mask:linear-gradient(red, transparent)", "`mask`"], ["clip-path:xywh(0 0 50% 50%)", "xywh("], ["transform:rotate(30)", "rotate(30)"],
];

/** Properties that are rejected on some elements only, with the text that their errors contain. */
const RESTRICTED_PROPERTIES = [
  [/transform-box/, "`transform-box`"], [/clip-path[:=]/, "`clip-path`"], [/[{";]x:/, "`x`"], [/[{";]height:/, "`height`"], [/marker(-mid)?[:=]/, "`marker-mid`"],
  [/mask[:=]/, "`mask`"], [/<a /, "an <a>"],
];

const SELECTORS = [
  "g > :nth-child(2)", "g :first-child", "g > *:last-child", "g > :nth-last-child(odd)", "g > path:nth-of-type(-n + 1)", "g > :only-child", "g > :not(rect, circle)",
  "g > rect + *", "g > circle ~ path", "g [points]", "g > [d^='M2']", ":is(g, a) > :where(ellipse, polygon)", "rect:hover", ":root > g", "use > *", "symbol > *", "g g",
];

const TRANSFORMS = ["rotate(20 50 50)", "translate(8,-6) scale(.9)", "matrix(-1 0 0 1 100 0)", "skewY(10)", "scale(1.2 .7)"];

const VIEWPORTS = [
  'viewBox="0 0 100 100" x="10" y="20" width="70" height="50"',
  'viewBox="10 10 80 60" width="60" height="90" preserveAspectRatio="xMaxYMin slice"',
  'viewBox="0 0 100 100" width="90%" height="45" preserveAspectRatio="none"',
  'x="15" y="5" width="50" height="55"',
  'viewBox="20 20 50 50"',
];

const ROOT_ATTRIBUTES = [
  'viewBox="0 0 100 100"', 'viewBox="-10,5,110,110"', "", 'viewBox="0 0 70 100" preserveAspectRatio="none"', 'viewBox="0 0 100 60" preserveAspectRatio="xMinYMax slice"',
  'viewBox="0 0 100 100" transform="rotate(15) translate(6)"', 'viewBox="0 0 100 100" style="transform:scaleX(-1);vertical-align:-0.1em"',
];

const DEFINITIONS = `<defs>
<linearGradient id="stops"><stop stop-color="red"/><stop offset="1" style="stop-color:var(--paint)"/></linearGradient>
<radialGradient id="gradient" href="#stops"/><linearGradient id="stopless"/>
<clipPath id="clip" transform="translate(5 0)"><circle cx="35" cy="40" r="25"/><path d="M40 40h45v45h-45zM50 50h15v15h-15z" clip-rule="evenodd"/></clipPath>
<clipPath id="relative-clip" clipPathUnits="objectBoundingBox"><rect x="0.2" y="-1" width="0.6" height="1.7"/></clipPath>
<clipPath id="nested-clip" clip-path="url(#clip)"><rect x="30" width="40" height="100" transform="skewX(-5)"/></clipPath>
<mask id="mask"><rect width="100" height="70" fill="white"/><circle cx="45" cy="45" r="12"/></mask>
<mask id="alpha-mask" style="mask-type:alpha" maskUnits="userSpaceOnUse" x="30" y="0" width="70" height="100"><circle cx="45" cy="45" r="30" fill="#d9d9d9"/></mask>
<marker id="arrow" viewBox="0 0 10 10" refX="2" refY="5" markerWidth="3" markerHeight="4" orient="auto-start-reverse"><path d="M0 0L10 5L0 10z"/></marker>
<marker id="dot" markerUnits="userSpaceOnUse" markerWidth="14" markerHeight="6" refX="2" refY="2" orient="auto"><circle cx="7" cy="3" r="7" fill="context-fill"/></marker>
</defs>`;

class DrawingGenerator {
  /** @param {number} seed */
  constructor(seed) {
    this.state = seed;
    /** @type {string[]} */
    this.rules = [];
    /** @type {string[]} */
    this.unsupportedNames = [];
    this.elementCount = 0;
  }

  /** Returns a number from 0 to 1: a Weyl sequence through an integer hash. */
  nextRandom() {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  /**
   * @template T
   * @param {T[]} items
   */
  pickItem(items) {
    return items[Math.floor(this.nextRandom() * items.length)];
  }

  /** @param {string} fixedAttributes Attributes that the element has already. */
  generateAttributes(fixedAttributes) {
    const className = `c${this.elementCount++}`;
    const attributes = new Map([["class", className]]);
    const inlineStyles = [];
    if (this.nextRandom() < 0.25) attributes.set("transform", this.pickItem(TRANSFORMS));
    for (let count = Math.floor(this.nextRandom() * 3.5); count > 0; count--) {
      const isCssOnly = this.nextRandom() < 0.4;
      const declarations = this.pickItem(isCssOnly ? CSS_PROPERTIES : PROPERTIES);
      const target = this.pickItem(isCssOnly ? ["style", "sheet"] : ["style", "sheet", "attribute"]);
      if (target === "style") inlineStyles.push(declarations);
      else if (target === "sheet") this.rules.push(`.${className}{${declarations}}`);
      else for (const [name, value] of declarations.split(";").map((text) => text.split(":"))) attributes.set(name, value);
    }
    if (this.nextRandom() < 0.02) {
      const [declarations, name] = this.pickItem(UNSUPPORTED_PROPERTIES);
      inlineStyles.push(declarations);
      this.unsupportedNames.push(name);
    }
    if (inlineStyles.length) attributes.set("style", inlineStyles.join(";"));
    const added = [...attributes].filter(([name]) => !fixedAttributes.includes(` ${name}=`));
    return added.map(([name, value]) => `${name}="${value}"`).join(" ");
  }

  /**
   * @param {string} start The tag and its fixed attributes.
   * @param {string} [content]
   */
  writeElement(start, content = "") {
    return `<${start} ${this.generateAttributes(start)}>${content}</${start.split(" ")[0]}>\n`;
  }

  /**
   * @param {number} depth The maximum number of nested containers.
   * @returns {string}
   */
  generateElement(depth) {
    const kind = depth > 0 ? this.pickItem(["shape", "shape", "g", "g", "g", "svg", "use", "symbol", "switch"]) : "shape";
    if (kind === "shape") return this.writeElement(this.pickItem(SHAPES));
    const content = this.generateElement(depth - 1) + (this.nextRandom() < 0.5 ? this.generateElement(0) : "");
    const id = `e${this.elementCount++}`;
    if (kind === "g") return this.writeElement(this.pickItem(["g", "g", "g", "g", "a"]), content);
    if (kind === "svg") return this.writeElement(`svg ${this.pickItem(VIEWPORTS)}`, content);
    if (kind === "switch") return this.writeElement("switch", `<rect systemLanguage="xx" width="99" height="99"/>${content}`);
    const definition = kind === "use" ? `<defs><g id="${id}">${content}</g></defs>` : this.writeElement(`symbol id="${id}" ${this.pickItem(VIEWPORTS)}`, content);
    return definition + this.writeElement(`use href="#${id}" ${this.pickItem(['x="9" y="-6"', 'width="80" height="70"', 'y="5%"'])}`);
  }
}

/**
 * Returns a drawing and `rejectableNames`. If the drawing is rejected, the error must contain one of those names.
 * @param {number} seed
 */
export function generateDrawing(seed) {
  const generator = new DrawingGenerator(Math.imul(seed, 0x85ebca6b));
  const body = generator.generateElement(2) + (generator.nextRandom() < 0.3 ? generator.generateElement(1) : "");
  const rule = `${generator.pickItem(SELECTORS)}{${generator.pickItem(["display:none", "transform:translate(9px,7px)", "fill:none;stroke:red;stroke-width:4px"])}}`;
  const media = generator.pickItem(["screen", "screen", "all", "(prefers-color-scheme: dark)"]);
  const sheet = [":root{--paint:teal;--width:5px}", `@media ${media}{${rule}}`, ...generator.rules].join("\n");
  const root = `xmlns="http://www.w3.org/2000/svg" width="${SIZE}" height="${SIZE}" ${generator.pickItem(ROOT_ATTRIBUTES)}`;
  const restrictedNames = RESTRICTED_PROPERTIES.filter(([pattern]) => pattern.test(sheet + body)).map(([, name]) => name);
  return { text: `<svg ${root}>\n<style>${sheet}</style>\n${DEFINITIONS}\n${body}</svg>`, rejectableNames: [...generator.unsupportedNames, ...restrictedNames] };
}
