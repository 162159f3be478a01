"""The baseline: the short moderngl script that people write to record a shader.

Usage: plain_host.py SETUP.json mp4|gif|png|null OUTPUT
"""

import itertools
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import moderngl
from PIL import Image, ImageOps

VERTEX = "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"
ENCODERS = {
    "mp4": "-vf vflip -c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv420p",
    "gif": "-filter_complex vflip,split[a][b];[a]palettegen[p];[b][p]paletteuse",
}


class Host:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.context = moderngl.create_standalone_context(backend="egl")
        self.size = tuple(setup["size"])
        self.target = self.context.simple_framebuffer(self.size)
        self.target.use()
        self.values = {"iResolution": (*self.size, 1), "iAccent": (0.87, 0.64, 0.17), "iBackground": (0.04, 0.05, 0.04)}
        self.values |= setup["values"]
        self.textures = setup["textures"]
        for unit, path in enumerate(self.textures.values()):
            image = ImageOps.flip(Image.open(path))
            texture = self.context.texture(image.size, 1, image.tobytes(), dtype="nu2")
            # For this type moderngl's default is nearest, which would draw another picture.
            texture.filter = (moderngl.LINEAR, moderngl.LINEAR)
            texture.use(unit)
        self.video = setup.get("video")
        self.samplers = [*self.textures, *([self.video["name"]] if self.video else [])]

    def compile(self, source: str) -> moderngl.VertexArray:
        types = {name: "float" if isinstance(value, float) else "vec3" for name, value in self.values.items()}
        types |= {"iTime": "float"} | dict.fromkeys(self.samplers, "sampler2D")
        head = "".join(f"uniform {kind} {name};\n" for name, kind in types.items())
        tail = "out vec4 result; void main() { mainImage(result, gl_FragCoord.xy); }"
        program = self.context.program(vertex_shader=VERTEX, fragment_shader=f"#version 330\n{head}{source}\n{tail}")
        for name, value in [*self.values.items(), *zip(self.samplers, range(32))]:
            if name in program:
                program[name] = value
        return self.context.vertex_array(program, [])

    def play_video(self) -> Iterator[None]:
        """Each step puts the next frame in its texture."""
        width, height = self.video["size"]
        texture = self.context.texture((width, height), 3)
        texture.use(len(self.textures))
        output = "-vf vflip -f rawvideo -pix_fmt rgb24 -".split()
        decoder = subprocess.Popen(["ffmpeg", "-v", "error", "-i", self.video["path"], *output], stdout=subprocess.PIPE)
        while frame := decoder.stdout.read(3 * width * height):
            texture.write(frame)
            yield

    def frames(self, source: str, count: int, rate: int) -> Iterator[bytes]:
        triangle = self.compile(source)
        playing = self.play_video() if self.video else itertools.repeat(None)
        for index in range(count):
            next(playing)
            triangle.program["iTime"] = index / rate
            triangle.render(vertices=3)
            yield self.target.read(components=3)


def record(setup: dict[str, Any], kind: str, output: str) -> None:
    host = Host(setup)
    frames = host.frames(setup["source"], setup["frames"], setup["rate"])
    if kind in ENCODERS:
        source = (
            f"ffmpeg -v error -y -f rawvideo -pix_fmt rgb24 -s {host.size[0]}x{host.size[1]} -r {setup['rate']} -i -"
        )
        with subprocess.Popen([*source.split(), *ENCODERS[kind].split(), output], stdin=subprocess.PIPE) as ffmpeg:
            ffmpeg.stdin.writelines(frames)
        sys.exit(ffmpeg.returncode)
    for index, frame in enumerate(frames):
        if kind == "png":
            Image.frombytes("RGB", host.size, frame, "raw", "RGB", 0, -1).save(output % index)


if __name__ == "__main__":
    record(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2], sys.argv[3])
