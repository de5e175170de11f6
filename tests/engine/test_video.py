import weakref

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from naraview import NaraViewError, UsageError
from naraview.engine.video import write_frames

COLOURS = [(240, 68, 60), (240, 68, 60), (63, 140, 255), (34, 197, 115)]


def frames(colours=COLOURS):
    return (Image.new("RGB", (33, 21), colour) for colour in colours)


def test_an_mp4_plays_each_frame_in_its_colour(tmp_path):
    write_frames(tmp_path / "a.mp4", frames(), 10)
    about, *shown = imageio_ffmpeg.read_frames(str(tmp_path / "a.mp4"))
    assert (about["size"], about["fps"]) == ((34, 22), 10)
    assert np.abs(np.array([list(frame[:3]) for frame in shown]) - COLOURS).max() < 8


@pytest.mark.parametrize(
    ("fps", "repeats", "durations"), [(10, 1, [200, 100, 100]), (100, 4, [80, 40, 40])]
)
def test_a_gif_holds_a_repeated_frame_longer_and_keeps_time(fps, repeats, durations, tmp_path):
    write_frames(tmp_path / "a.gif", frames([c for c in COLOURS for _ in range(repeats)]), fps)
    with Image.open(tmp_path / "a.gif") as film:
        shown = [
            (frame.convert("RGB").getpixel((5, 5)), frame.info["duration"])
            for frame in ImageSequence.Iterator(film)
        ]
    assert shown == list(zip(COLOURS[1:], durations, strict=True))


def test_pngs_are_numbered(tmp_path):
    write_frames(tmp_path / "new" / "a.png", frames(), 10)
    files = sorted((tmp_path / "new").iterdir())
    assert [file.name for file in files] == [f"a-000{number}.png" for number in range(1, 5)]
    assert [Image.open(file).getpixel((0, 0)) for file in files] == COLOURS


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "a.png"])
def test_frames_are_not_kept_and_an_interruption_leaves_nothing(name, tmp_path):
    made = []

    def interrupted():
        for frame in frames([(shade, 0, 0) for shade in range(30)]):
            made.append(weakref.ref(frame))
            yield frame
        assert sum(reference() is not None for reference in made) <= 3
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_frames(tmp_path / name, interrupted(), 10)
    assert not list(tmp_path.iterdir())


def test_a_failing_encoder_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(imageio_ffmpeg, "get_ffmpeg_exe", lambda: "false")
    with pytest.raises(NaraViewError, match="ffmpeg stopped"):
        write_frames(tmp_path / "a.mp4", frames(), 10)
    with pytest.raises(UsageError, match=r"end it with \.mp4"):
        write_frames(tmp_path / "a.avi", frames(), 10)
    assert not list(tmp_path.iterdir())
