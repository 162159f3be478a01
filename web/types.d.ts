// Generated from the Rust types, by the test in src/site/player.rs.

export type PlayerStep = { scene: PlayerScene,
/**
 * For an exercise, the scene whose image must be matched.
 */
target: PlayerScene | null,
/**
 * Absent if the reader cannot edit the step.
 */
code: StepCode | null,
/**
 * The image's width divided by its height.
 */
aspect: number, };

export type PlayerScene = { period: number | null,
/**
 * The passes in execution order. The image pass is last.
 */
passes: Array<PlayerPass>, textures: Array<TextureFile>, sounds: Array<PlayerSound>, videos: Array<PlayerVideo>, devices: Array<Device>, controls: Array<Control>, tracks: Array<PlayerTrack>, readsKeyboard: boolean, hasMovingInput: boolean, };

export type PlayerPass = { code: string,
/**
 * The provided uniforms that the pass reads.
 */
uses: Array<string>, bindings: Array<PassBinding>, constants: { [key in string]: [number, number, number, number] }, kind: PassKind, isBuffer: boolean,
/**
 * Whether the next frame reads this pass's output.
 */
outlastsFrame: boolean, };

export type PassKind = "flat" | "cube" | "sound";

export type PassBinding = { name: string, resolutionUniform: string | null, source: BindingSource, sampler: Sampler, };

export type BindingSource = { "texture": number } | { "buffer": number } | { "sound": number } | { "video": number } | "keyboard" | { "device": Device };

export type Sampler = { filter: Filter, repeat: boolean,
/**
 * Whether the image's bottom row is at v = 0, which makes it upright.
 */
flip: boolean,
/**
 * Whether colors are decoded from sRGB to linear light before filtering.
 */
srgb: boolean, };

export type Filter = "nearest" | "linear" | "mipmap";

export type PlayerSound = {
/**
 * Path relative to the site root.
 */
file: string | null,
/**
 * The index of its pass, if it has no file.
 */
pass: number | null,
/**
 * Duration in samples at 44,100 Hz.
 */
length: number, repeats: boolean, };

export type PlayerVideo = {
/**
 * Path relative to the site root. With `.js` appended, it is the path of a script with the same bytes.
 */
path: string,
/**
 * The size in pixels and duration in seconds of the original, which may differ from the transcoded copy's.
 */
width: number, height: number, duration: number,
/**
 * Seconds from time 0 to the first frame.
 */
delay: number,
/**
 * Seconds after which playback restarts.
 */
loopDuration: number,
/**
 * Each frame has color in its top half and alpha in its bottom half.
 */
hasStackedAlpha: boolean, };

export type Device = "camera" | "microphone";

export type TextureFile = {
/**
 * Path relative to the site root.
 */
path: string, extent: Extent, };

export type Extent = {
/**
 * Width in texels.
 */
width: number,
/**
 * Height in texels.
 */
height: number,
/**
 * The layers of an array, the faces of a cube or the depth of a volume; otherwise 1.
 */
layers: number,
/**
 * The sampler type that reads the texture.
 */
kind: Kind,
/**
 * How a texel is stored.
 */
format: Format, };

export type Kind = "flat" | "array" | "cube" | "volume";

export type Format = "grey8" | "grey16" | "rgba8" | "srgba8" | "red8" | "red32float" | "rgba16" | "rgba32float";

export type Control = {
/**
 * The name of the control's uniform.
 */
name: string,
/**
 * The default value from the directive. A number or an index uses the first component.
 */
default: [number, number, number], } & ({ "kind": "slider",
/**
 * The slider's minimum value.
 */
min: number,
/**
 * The slider's maximum value.
 */
max: number,
/**
 * The increment between values, or `None` for a continuous slider.
 */
step: number | null, } | { "kind": "select",
/**
 * The options' labels.
 */
options: Array<string>, } | { "kind": "color" });

export type StepCode = {
/**
 * The source files. The step's main source is first.
 */
files: Array<SourceFile>,
/**
 * Parallel to the scene's passes.
 */
passes: Array<PassCode>,
/**
 * The paths of the images and fonts that the step references.
 */
assets: Array<string>,
/**
 * The images in the step's download. Only a step with buffers has a download.
 */
images: Array<StepImage>, };

export type SourceFile = { name: string,
/**
 * The file name in a download, unique within the step.
 */
fileName: string, text: string,
/**
 * Hash of `text`, which detects whether a saved edit is based on this version.
 */
hash: string,
/**
 * Maps each path in the source to the index of the file that it references.
 */
references: { [key in string]: number },
/**
 * Whether the file is displayed, which is false for a hidden block.
 */
isListed: boolean, };

export type PassCode = { file: number,
/**
 * The index of its entry point's wrapper in `EditingRules`.
 */
wrapper: number,
/**
 * The declarations of its inputs' uniforms, by name.
 */
uniforms: { [key in string]: string },
/**
 * The functions that its directives declare, and the camera's transform.
 */
generated: string, rewrites: Array<Rewrite>, };

export type Rewrite = { patches: Array<Patch>,
/**
 * The statements that must run before the entry point.
 */
start: string,
/**
 * A built-in function name whose uses all resolve to user declarations: `name(` for calls, `name` for other
 * uses.
 */
rename: string | null, };

export type Patch = { file: number,
/**
 * The index of the first token.
 */
index: number,
/**
 * The replacement for each token.
 */
templates: Array<string>, };

export type Language = { hostUniforms: Array<LanguageUniform>,
/**
 * The host uniforms whose names a sketch may use for its own.
 */
shadowableUniforms: Array<string>, sampleRate: number,
/**
 * The prefix that translation adds to user-declared identifiers.
 */
prefix: string, directives: Array<string>,
/**
 * The words to highlight, by CSS class.
 */
words: { [key in string]: Array<string> }, mostSketchBytes: number, editing: EditingRules, };

export type LanguageUniform = { name: string, value: HostValue, changesByItself: boolean, };

export type HostValue = "resolution" | "time" | "timeDelta" | "frameRate" | "frame" | "mouse" | "pointer" | "date" | "sampleRate" | "loopDuration" | "loopPhase" | "camera" | "channelTimes" | "channelResolutions" | "channel" | "control";

export type EditingRules = {
/**
 * The `#version` line and the default precisions.
 */
header: string,
/**
 * The host's macros and globals.
 */
head: string,
/**
 * The declarations of host uniforms and functions, by name. A shader receives only the declarations that it
 * references.
 */
declarations: { [key in string]: string }, wrappers: Array<EntryWrapper>,
/**
 * The last statements of `main`.
 */
finish: string, hints: Array<Hint>, };

export type EntryWrapper = { kind: PassKind,
/**
 * A regular expression that matches code with this entry point.
 */
pattern: string,
/**
 * The entry point's signature, for error messages.
 */
signature: string,
/**
 * The code inserted before the reader's code.
 */
head: string,
/**
 * The code inserted after the reader's code, while the reader's macros are still defined.
 */
tail: string,
/**
 * The statements of `main` that call the entry point.
 */
call: string, };

export type Hint = [string, string];

export type StepImage = {
/**
 * The index of the file that holds the directive.
 */
file: number,
/**
 * The path's source text, including any quotes.
 */
sourceText: string,
/**
 * The path that replaces it in a download.
 */
savedPath: string,
/**
 * Maps each name in the ZIP to the site path of the script with its bytes. A cubemap has six.
 */
scripts: { [key in string]: string }, };

export type PlayerTrack = { name: string,
/**
 * The kind of its control, or `camera`.
 */
kind: string, keys: Array<PlayerKey>, };

export type PlayerKey = {
/**
 * In seconds, unless `isPercent`.
 */
time: number,
/**
 * `time` is a percentage of the loop period, which a reader can edit.
 */
isPercent: boolean,
/**
 * A number, an index, a color in Oklab, or a camera.
 */
value: Array<number>,
/**
 * The control points of a cubic Bézier easing. Null holds the value until the next key.
 */
easing: [number, number, number, number] | null, };
