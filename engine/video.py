"""Frames to MP4, GIF or numbered PNGs, one at a time, so that memory stays flat."""

import math
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from naraview.endings import ending_of
from naraview.errors import NaraViewError
from naraview.files import replacing

FORMATS = (".mp4", ".gif", ".png")

_FASTEST_GIF = 50  # frames a second; viewers slow down any that claim more
# H.264 needs even sides, and players need to be told its colours.
_H264 = """
    -vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -pix_fmt yuv420p
    -colorspace bt709 -color_primaries bt709 -color_trc bt709
    -c:v libx264 -crf 19 -preset veryfast -movflags +faststart
"""


def write_frames(path: str | PathLike[str], frames: Iterable[Image.Image], fps: float) -> None:
    """`out/a.png` becomes `out/a-0001.png` and so on. A frame that repeats may be one object."""
    suffix, rest = ending_of(path, FORMATS), iter(frames)
    if (first := next(rest, None)) is None:
        raise NaraViewError(f"there are no frames to write to {path}")
    frames = chain([first], rest)
    if suffix == ".png":
        _write_numbered(Path(path), frames)
        return
    with replacing(path) as scratch:
        if suffix == ".mp4":
            _write_mp4(scratch, frames, fps, first.size)
        else:
            stride = math.ceil(fps / _FASTEST_GIF)
            _write_gif(scratch, islice(frames, 0, None, stride), fps / stride)


def _write_numbered(path: Path, frames: Iterable[Image.Image]) -> None:
    """No frame appears until all are drawn."""
    with replacing(path.with_stem(f"{path.stem}-0001")) as first:
        for number, frame in enumerate(frames, 1):
            frame.save(first.with_stem(f"{path.stem}-{number:04}"), compress_level=3)
        for scratch in sorted(set(first.parent.iterdir()) - {first}):
            scratch.replace(path.with_name(scratch.name))


def _write_mp4(
    path: Path, frames: Iterable[Image.Image], fps: float, size: tuple[int, int]
) -> None:
    import imageio_ffmpeg

    try:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error"]
    except RuntimeError as error:
        raise NaraViewError("an MP4 needs ffmpeg: sudo apt-get install ffmpeg") from error
    command += f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {fps} -i -".split()
    command += [*_H264.split(), str(path)]
    with tempfile.TemporaryFile() as log:
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        with suppress(BrokenPipeError), encoder:  # if it stops listening, its log says why
            assert encoder.stdin is not None
            for frame in frames:
                encoder.stdin.write(frame.convert("RGB").tobytes())
        if encoder.wait():
            log.seek(0)
            raise OSError(f"ffmpeg stopped: {log.read().decode(errors='replace').strip()}")


def _write_gif(path: Path, frames: Iterable[Image.Image], fps: float) -> None:
    """Pillow's own writer and ffmpeg's palette filter both hold every frame in memory."""
    with path.open("wb") as file:
        shown = 0  # hundredths of a second, which is all that a GIF counts in
        for index, (change, corner, until) in enumerate(_changes(frames)):
            indexed = change.quantize(256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
            if index == 0:
                header, _ = GifImagePlugin.getheader(indexed, info={"loop": 0})
                file.writelines(header)
            delay = max(2, round(until / fps * 100) - shown)
            shown += delay
            options = {"duration": delay * 10, "include_color_table": True, "disposal": 1}
            file.writelines(GifImagePlugin.getdata(indexed, corner, **options))
        file.write(b";")


def _changes(frames: Iterable[Image.Image]) -> Iterator[tuple[Image.Image, tuple[int, int], int]]:
    """The part of each frame that is new, its corner, and the frame before which it stays."""
    rest = (frame.convert("RGB") for frame in frames)
    change = previous = next(rest)
    corner, count = (0, 0), 1
    for frame in rest:
        if box := ImageChops.difference(frame, previous).getbbox():
            yield change, corner, count
            change, corner, previous = frame.crop(box), box[:2], frame
        count += 1
    yield change, corner, count
