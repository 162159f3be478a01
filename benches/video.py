"""Recording through a 1080p clip, beside the plain script with ffmpeg piped into it; then seeks and memory."""

import json
import sys
from pathlib import Path

from measuring import GLYPHTOY, ROOT, row, run, table, typical, written

SHADER = """void mainImage(out vec4 c, in vec2 p) {
  vec2 uv = p / iResolution.xy;
  c = vec4(texture(iClip, uv + 0.01 * sin(8.0 * uv.yx + iTime)).rgb, 1);
}
"""
RATE = 30
SECONDS = 6


def sketch_of(clip: Path) -> Path:
    return written(clip.with_suffix(".glsl"), f'// @video iClip "{clip.name}"\n{SHADER}')


def make_clip(folder: Path) -> Path:
    """With grain, so that it costs about as much to decode as a camera's."""
    clip = folder / "clip.mp4"
    source = f"testsrc2=s=1920x1080:r={RATE}:d={SECONDS},noise=alls=6:allf=t"
    run([*f"ffmpeg -v error -f lavfi -i {source} -preset veryfast -b:v 12M -g 60 -pix_fmt yuv420p".split(), clip])
    return clip


def compare(clip: Path, kind: str, output: str, size: tuple[int, int]) -> None:
    video = {"name": "iClip", "path": str(clip), "size": (1920, 1080)}
    setup = {"source": SHADER, "values": {}, "textures": {}, "size": size, "video": video}
    setup_file = written(clip.with_name("setup.json"), json.dumps(setup | {"frames": RATE * SECONDS, "rate": RATE}))
    options = f"--size {size[0]}x{size[1]} --fps {RATE} --duration {SECONDS}".split()
    script = [sys.executable, ROOT / "benches/plain_host.py", setup_file, kind, output]
    ours, theirs = typical([[GLYPHTOY, "record", sketch_of(clip), "-o", output, *options], script], 3)
    name = f"{size[0]}x{size[1]}, {'y4m to nowhere' if kind == 'null' else kind}"
    row(name, ours.seconds, theirs.seconds, theirs.seconds / ours.seconds)


def measure(folder: Path) -> None:
    clip = make_clip(folder)
    table(f"{RATE * SECONDS} frames through a 1080p clip", "s", "Script, s", "Times as fast")
    compare(clip, "mp4", str(folder / "out.mp4"), (1920, 1080))
    compare(clip, "mp4", str(folder / "out.mp4"), (1280, 720))
    compare(clip, "null", "-", (1920, 1080))

    long_clip = folder / "long.mp4"
    run(["ffmpeg", "-v", "error", "-stream_loop", "99", "-i", clip, "-c", "copy", long_clip])
    table("One second of a 1080p clip", "s", "MiB")
    for video, time in [(clip, 0), (clip, 5), (long_clip, 0), (long_clip, 599)]:
        options = f"--start {time} --duration 1 --fps {RATE} -o -".split()
        [second] = typical([[GLYPHTOY, "record", sketch_of(video), *options]], 3)
        row(f"{video.name} from {time} s", second.seconds, round(second.mebibytes))
