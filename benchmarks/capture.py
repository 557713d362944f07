"""Score capture on rendered recordings or, with --speed, measure its time and memory.

The simulated video is rendered once into the temporary folder. Seeds from 100 were not used for
tuning. --speed also times the real clips in ../shared/data, and with --peer, MediaPipe's own
pipeline on the same video. PYTHON is that of an environment with mediapipe 0.10.21.
Run: python benchmarks/capture.py [--hand skin] [--speed [--peer PYTHON]]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time

import av
import cv2
import numpy as np
import polars as pl

import praxigram
from praxigram.capture import CaptureResult, capture_study
from praxigram.capture.sources import find_recordings
from praxigram.simulation.video import Scene, panel_map, write_recording

CLIPS = Path(tempfile.gettempdir()) / "praxigram-capture-clips"
MAP = CLIPS / "map.png"
ORDERS = ([0, 1, 2, 3, 5], [0, 2, 1, 3, 5])
EDGES = {("START", "0"), ("0", "1"), ("0", "2"), ("1", "3"), ("2", "3"), ("3", "5"), ("5", "END")}
FPS = 30
REAL = Path(__file__).resolve().parents[2] / "shared" / "data" / "video" / "hands_at_table"
PEER = """
import sys, time, cv2, mediapipe
trackers = [mediapipe.solutions.hands.Hands(max_num_hands=2) for _ in sys.argv[1:]]
wall, cpu = time.perf_counter(), time.process_time()
for path, hands in zip(sys.argv[1:], trackers):
    video = cv2.VideoCapture(path)
    while (read := video.read())[0]:
        hands.process(cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


def scene_of(skin: int) -> Scene:
    """One trainee for each skin tone."""
    return Scene(ORDERS[skin % 2], seed=100 + skin, skin=skin, hovers=2)


def rendered(skin: int) -> Path:
    """The folder of a trainee's recording."""
    folder = CLIPS / f"trainee-{skin + 1:02}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=CLIPS) as aside:
            draft = write_recording(scene_of(skin), Path(aside) / "clip", gaze="glasses")
            with (draft / "camera.toml").open("a") as file:
                file.write(f'operator = "{folder.name}"\ntask = "panel"\n')
            draft.rename(folder)
    return folder


def overlapping(truth: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """The pairs of a true stay and a found step that share a hotspot and some time."""
    pairs = truth.with_columns(step=pl.col("hotspot").cast(pl.String)).join(found, on="step")
    return pairs.filter(
        pl.col("start") < pl.col("end_right"), pl.col("start_right") < pl.col("end")
    )


def score_run(result: CaptureResult, run: str, scene: Scene) -> dict[str, object]:
    """Touches matched one to one, hovers taken for touches, and the head's correlation."""
    steps = result.study.table("steps").filter(run=run)
    pairs = overlapping(scene.truth.touches, steps)
    at = pl.col("time").round(3)
    signals = result.study.table("signals").filter(run=run).with_columns(at)
    both = scene.truth.frames.with_columns(at).join(signals, on="time").fill_nan(None)
    return {
        "run": run,
        "exact_motion": best_from_images(scene),
        "touches": scene.truth.touches.height,
        "found": steps.height,
        "right": min(pairs["start"].n_unique(), pairs["start_right"].n_unique()),
        "hovers": scene.truth.hovers.height,
        "taken": overlapping(
            scene.truth.hovers,
            steps.join(pairs.select(start="start_right"), on="start", how="anti"),
        )["start"].n_unique(),
    } | {v: both.select(pl.corr(v, f"{v}_right")).item() for v in ("head_vx", "head_vy")}


def best_from_images(scene: Scene) -> float:
    """The lower of the two axes' correlations, if the image's motion were known exactly."""
    homographies, centre = scene.truth.homographies, (scene.camera.cx, scene.camera.cy, 1)
    moved = np.linalg.solve(homographies[:-1], homographies[1:]) @ centre
    shifts = moved[:, :2] / moved[:, 2:]
    turns = scene.truth.frames.select("head_vx", "head_vy").to_numpy()[1:]
    return min(np.corrcoef(shifts[:, axis], turns[:, axis])[0, 1] for axis in (0, 1))


def without_depth(folder: Path) -> Path:
    """A copy of a recording's colour video alone."""
    (copy := CLIPS / "colour" / folder.name).mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / "video.mp4", copy / "video.mp4")
    lines = (folder / "camera.toml").read_text().splitlines(keepends=True)
    (copy / "camera.toml").write_text("".join(line for line in lines if "depth" not in line))
    return copy


def accuracy(hand: str, *, depth: bool) -> None:
    """Capture five recordings, and learn skill and task from the folder that is written."""
    folders = [rendered(skin) if depth else without_depth(rendered(skin)) for skin in range(5)]
    planted = scene_of(0).truth.hotspots.filter(pl.col("hotspot").is_in(ORDERS[0]))
    with tempfile.TemporaryDirectory() as out:
        planted.rename({"hotspot": "name"}).write_csv(names := Path(out) / "names.csv")
        result = capture_study(folders, surface_map=MAP, names=names, hand=hand)
        praxigram.save(praxigram.Analysis(result.study, (result,)), f"{out}/study", report=False)
        study = praxigram.read(f"{out}/study")
    scores = pl.DataFrame(score_run(result, f.name, scene_of(n)) for n, f in enumerate(folders))
    print(
        scores.join(result.recordings.select("run", "registered"), on="run").write_csv(
            float_precision=3
        ),
        end="",
    )
    total = scores.drop("run").sum().row(0, named=True)
    print(f"Touch F1: {2 * total['right'] / (total['touches'] + total['found']):.3f}")
    print(f"Hovers taken for touches: {total['taken']} of {total['hovers']}")
    true, found = (table.select("x", "y").to_numpy() for table in (planted, result.hotspots))
    worst = np.linalg.norm(true[:, None] - found, axis=2).min(axis=1).max()
    print(f"Hotspots: {len(found)} found, {len(true)} planted")
    print(f"Worst hotspot error: {worst / result.surface_map.width:.2%} of the map's width")
    print(f"Lowest head correlation: {np.min(scores.select('head_vx', 'head_vy').to_numpy()):.3f}")
    print(f"Units measured by skill: {praxigram.assess_skill(study).tables()['units'].height}")
    edges = set(praxigram.learn_task(study).edges.select("before", "after").rows())
    print("Procedure recovered:", edges == EDGES or f"False, differing in {sorted(edges ^ EDGES)}")


def looped(seconds: int) -> Path:
    """A recording that plays three seconds of the first one, forwards and backwards in turn."""
    folder, source = CLIPS / f"looped-{seconds}", rendered(0)
    if (folder / "camera.toml").exists():
        return folder
    first, depths = 2 * FPS, sorted((source / "depth").iterdir())
    frames = list(islice(find_recordings(source)[0].frames(), first, first + 3 * FPS))
    there_and_back = frames + frames[::-1]
    (folder / "depth").mkdir(parents=True, exist_ok=True)
    with av.open(str(folder / "video.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", rate=FPS, options={"qmin": "2", "qmax": "3"})
        stream.height, stream.width = frames[0].colour.shape[:2]
        for index in range(seconds * FPS):
            frame = there_and_back[index % len(there_and_back)]
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame.colour, format="bgr24")))
            shutil.copyfile(depths[frame.index], folder / "depth" / f"{index:06d}.png")
        video.mux(stream.encode())
    shutil.copyfile(source / "camera.toml", folder / "camera.toml")
    return folder


def peak_megabytes(folder: Path) -> float:
    """The peak resident memory of a new process that captures one recording. Linux only."""
    code = (
        "import sys, praxigram; praxigram.capture_study(sys.argv[1], surface_map=sys.argv[2]); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", code, folder, MAP])) / 1024


def real_clip() -> Path:
    """The three real clips of two hands, each padded to 640 x 480."""
    folder = CLIPS / "real"
    folder.mkdir(exist_ok=True)
    for source in sorted(REAL.glob("*.mp4")):
        recording = find_recordings(source)[0]
        with av.open(str(folder / source.name), "w") as video:
            stream = video.add_stream("mpeg4", rate=15, options={"qmin": "2", "qmax": "3"})
            stream.width, stream.height = 640, 480
            for frame in recording.frames():
                padded = cv2.copyMakeBorder(frame.colour, 0, 120, 0, 0, cv2.BORDER_REPLICATE)
                video.mux(stream.encode(av.VideoFrame.from_ndarray(padded, format="bgr24")))
            video.mux(stream.encode())
    return folder


def speed(peer: str | None) -> None:
    """Time capture beside MediaPipe, and compare the memory of two lengths."""
    cases = {"rendered, with depth": [rendered(0) / "video.mp4"]}
    cases["real, with a stitched map"] = sorted(real_clip().glob("*.mp4"))
    capture_study(looped(3), surface_map=MAP)  # Imports and weights are not part of the pace.
    for case, videos in cases.items():
        wall, cpu, frames = perf_counter(), process_time(), 0
        for video in videos:
            given = (
                {"paths": video.parent, "surface_map": MAP}
                if len(videos) == 1
                else {"paths": video}
            )
            frames += capture_study(**given).recordings["frames"].sum()
        times = {"capture": (perf_counter() - wall, process_time() - cpu)}
        if peer:
            done = subprocess.run([peer, "-c", PEER, *videos], capture_output=True, check=True)
            times["MediaPipe, hands only"] = tuple(map(float, done.stdout.split()))
        for name, (wall, cpu) in times.items():
            pace, cost = frames / wall, 1000 * cpu / frames
            print(f"{case}: {name}: {pace:.0f} frames a second, {cost:.0f} ms of CPU each")
    short, long = peak_megabytes(looped(3)), peak_megabytes(looped(30))
    print(f"Peak memory: {short:.0f} MB for 3 s, {long:.0f} MB for 30 s ({long / short:.2f} times)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", action="store_true", help="measure time and memory instead")
    parser.add_argument("--peer", metavar="PYTHON", help="a Python that has mediapipe 0.10.21")
    parser.add_argument("--hand", choices=["model", "skin"], default="model")
    options = parser.parse_args()
    CLIPS.mkdir(exist_ok=True)
    cv2.imwrite(str(MAP), panel_map())
    if options.speed:
        speed(options.peer)
    else:
        for depth in True, False:
            print("With depth" if depth else "\nWithout depth")
            accuracy(options.hand, depth=depth)
