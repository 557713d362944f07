"""Input past the stated limits is refused before it can fill the memory."""

import gzip
import io
import json
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import polars as pl
import pytest

from praxigram import InputError, read
from praxigram.readers.tabular import content, limits
from tests.readers.samples import parquet, workbook, write

MB = 2**20
# The cap is on top of what the libraries hold once they are loaded and their threads started.
SCRIPT = """
import json, os, re, resource, sys
os.environ["POLARS_MAX_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
from pathlib import Path
from praxigram import InputError, read
from praxigram.readers.models import read_model
from praxigram.study.options import Checked

sound, *bombs = map(Path, sys.argv[1:])
read(sound)
held = 1024 * int(re.search(r"VmData:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
resource.setrlimit(resource.RLIMIT_DATA, (held + 384 * 2**20,) * 2)
outcomes = {}
for path in bombs:
    try:
        if path.name.startswith("model"):
            read_model(path, Checked, made_by="shape", file_name="shape.json")
        else:
            read(path)
    except InputError as error:
        outcomes[path.name] = str(error)
try:
    bytearray(512 * 2**20)
except MemoryError:
    outcomes["capped"] = True
print(json.dumps(outcomes))
"""


def packed(head, filler, megabytes):
    return gzip.compress(head) + gzip.compress(filler * (MB // len(filler))) * megabytes


def rewritten(book, name, chunks):
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(book)) as old,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=6) as new,
    ):
        for member in set(old.namelist()) - {name}:
            new.writestr(member, old.read(member))
        with new.open(name, "w") as part:
            for chunk in chunks:
                part.write(chunk)
    return stream.getvalue()


def npy_header(*shape):
    stream = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def bombs():
    book, sheet = workbook([["run"], ["a"]]), "xl/worksheets/sheet1.xml"
    far = b'<worksheet><sheetData><row><c r="A1"><v>1</v></c><c r="ZZ1000000"><v>1</v></c></row>'
    echoes = [b"<worksheet><sheetData>", b'<row><c t="s"><v>0</v></c></row>' * 40_000]
    long_text = b"<sst><si><t>" + b"a" * 30_000 + b"</t></si></sst>"
    wide = ",".join(f"c{n}" for n in range(6_000)).encode()
    return {
        "ten-gigabytes.csv.gz": packed(b"run,x\n", b"a,1\n", 10_000),
        "blank-lines.csv.gz": packed(b"run,a,b,c,d,e,f,g\nr,1,2,3,4,5,6,7\n", b"\n", 16),
        "columns.csv": wide + b"\n" + b"1," * 5_999 + b"1\n",
        "columns.jsonl": json.dumps(dict.fromkeys(wide.decode().split(","), 1)).encode(),
        "sparse.jsonl": b"".join(b'{"k%d":1}\n' % (n % 4_000) for n in range(100_000)),
        "nested.json": b'{"a":' * 200_000,
        "spaces.xlsx": rewritten(book, sheet, [b" " * MB] * 70),
        "far-cell.xlsx": rewritten(book, sheet, [far]),
        "long-address.xlsx": rewritten(book, sheet, [far.replace(b"1000000", b"9" * 14)]),
        "one-text.xlsx": rewritten(
            rewritten(book, sheet, echoes), "xl/sharedStrings.xml", [long_text]
        ),
        "rows.parquet": parquet(pl.select(x=pl.repeat(True, 40_000_000))),
        "one-text.parquet": parquet(
            pl.select(run=pl.repeat("a" * 30_000, 40_000, dtype=pl.Categorical)), statistics=False
        ),
        "frames.npy": npy_header(10**9, 50, 2),
        "tail.npy.gz": packed(npy_header(2, 3, 2), b"\0", 4_000),
        "model-packed.json": packed(b'{"mean":[', b"0,", 4_000),
        "model-nested.json": b"[" * MB,
    }


def test_each_is_refused_under_a_memory_cap(tmp_path):
    files = bombs()
    write(tmp_path, {"runs.parquet": parquet(pl.DataFrame({"run": ["a"]})), **files})
    for name, size in {"huge.csv": 3 * 2**30, "model-huge.json": 2**30}.items():
        with (tmp_path / name).open("wb") as file:
            file.truncate(size)
        files[name] = None
    paths = [tmp_path / name for name in ("runs.parquet", *files)]
    command = [sys.executable, "-c", SCRIPT, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert outcomes.pop("capped")
    assert list(outcomes) == list(files)
    for name, message in outcomes.items():
        assert name in message
        assert "limit" in message or "64 levels" in message, message


def test_a_gzip_that_packs_fairly_is_measured_before_it_is_kept(tmp_path, monkeypatch):
    text = np.random.default_rng(0).integers(48, 58, 4 * MB, dtype=np.uint8).tobytes()
    path = write(tmp_path, {"a.gz": gzip.compress(text, 1)}) / "a.gz"
    monkeypatch.setattr(content, "_CHUNK", MB // 8)
    assert content.read_bytes(path, "a.gz", most=4 * MB) == text
    tracemalloc.start()
    with pytest.raises(InputError, match="more than 3 MB"):
        content.read_bytes(path, "a.gz", most=3 * MB)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.5 * MB


def test_a_long_parquet_file_of_mostly_equal_values_is_within_the_limits(tmp_path):
    time = pl.int_range(200_000) / 8
    frame = pl.select(run=pl.lit("a"), time=time, gaze_x=0.5, more=pl.concat_list(time))
    data = parquet(frame, row_group_size=10_000)
    assert 16 * 4 * frame.height < 5 * limits.MAX_PACKING * len(data)
    assert read(write(tmp_path, {"signals.parquet": data})).table("signals").height == 200_000
