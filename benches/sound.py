"""What a track costs: a start with a 5-minute song, and a recording with one."""

from pathlib import Path

from measuring import GLYPHTOY, ROOT, SHADERS, row, run, table, typical, written

# Noise under chords is as hard to compress as music is.
SONG = "aevalsrc='0.2*sin(1382*t)*sin(5*t)+0.05*random(0)|0.2*sin(2070*t)*sin(3*t)+0.05*random(1)':d=300"
FILES = {
    "song.mp3": "-b:a 256k -compression_level 9",
    "song.m4a": "-aac_coder fast -b:a 256k",
    "song.ogg": "-q:a 6",
    "song.opus": "-b:a 160k -compression_level 2",
    "song.flac": "-sample_fmt s16",
    "song-48k.flac": "-sample_fmt s16 -ar 48000",
    "song.wav": "",
}


def make_song(folder: Path, name: str) -> None:
    source = folder / "source.wav"
    if not source.exists():
        run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", SONG, source])
    if not (folder / name).exists():
        run(["ffmpeg", "-v", "error", "-i", source, *FILES[name].split(), folder / name])


def with_track(folder: Path, sketch: Path, track: str) -> Path:
    """The same picture, from a shader that reads the track's texture, or a small picture's if there is none."""
    head = f'// @audio iSound "{track}"\n' if track else '// @glyph iSound "I" size=16 spread=1\n'
    body = sketch.read_text().replace("mainImage", "picture").replace("@loop", "loop")
    tail = "void mainImage(out vec4 c, vec2 p) { picture(c, p); c += 1e-4 * texelFetch(iSound, ivec2(9, 0), 0); }\n"
    return written(folder / f"{sketch.stem}-{track}.glsl", head + body + tail)


def starts(folder: Path) -> None:
    table("Track", "`render` at 0 s, ms", "Times the usual", "At 4:50, ms", "Times the usual", "MiB")
    plasma = ROOT / "benches/plasma.glsl"
    for name in FILES:
        make_song(folder, name)
        render = [GLYPHTOY, "render", "-o", folder / "out.png"]
        sketch = with_track(folder, plasma, name)
        usual, first, late = typical([[*render, plasma], [*render, sketch], [*render, sketch, "--time", "290"]], 11)
        ratios = [it.seconds / usual.seconds for it in (first, late)]
        row(name, round(first.seconds * 1000), ratios[0], round(late.seconds * 1000), ratios[1], round(late.mebibytes))


def recordings(folder: Path) -> None:
    table("Sketch", "Track", "Output", "s", "With no track, s", "Slower by, %")
    make_song(folder, "song.mp3")
    written(folder / "tune.glsl", (SHADERS / "chimes-tune.glsl").read_text())
    for sketch, track, output in [
        (ROOT / "benches/plasma.glsl", "song.mp3", "mp4"),
        (SHADERS / "title.glsl", "song.mp3", "mp4"),
        (SHADERS / "title.glsl", "tune.glsl", "mp4"),
        (SHADERS / "title.glsl", "song.mp3", "mov"),
        (SHADERS / "title.glsl", "song.mp3", "webm"),
    ]:
        record = [GLYPHTOY, "record", "--duration", "6", "-o", folder / f"out.{output}"]
        silent, loud = typical([[*record, with_track(folder, sketch, it)] for it in ("", track)], 5)
        row(sketch.stem, track, output, loud.seconds, silent.seconds, 100 * (loud.seconds / silent.seconds - 1))


def measure(folder: Path) -> None:
    starts(folder)
    recordings(folder)
