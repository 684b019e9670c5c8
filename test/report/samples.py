"""Run folders for the tests that read reports as other programs do."""
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUOPT_BUILD_DIR", ROOT / "build"))
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
subprocess.run([BUILD / "test/report/write-samples", SCRATCH], check=True)

# Means something in HTML, SVG, Markdown, CSV, JSON, PDF or a format string.
AWKWARD = ("=1+1,\"'></title></script><evil onload=x>&amp; {0} `` | \\| ![a](b) @you #1 *b* "
           "www.b.invalid $x$ ) \x1b[2J\uffff\n```\n- größe")
ENUMERATIONS = {"basis", "time_basis", "outputs", "control_outputs", "verdict", "class", "status"}


def gpuopt(*words, program=BUILD / "bin/gpuopt", **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([program, "report", *words], stderr=subprocess.PIPE, **options)


def report(sample, form):
    done = gpuopt(SCRATCH / sample, "--format", form)
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_text(sample, text, name):
    """Makes the sample `name`, a copy in which every string is `text`."""
    def replace(value):
        if isinstance(value, dict):
            return {key: part if key in ENUMERATIONS else replace(part)
                    for key, part in value.items()}
        if isinstance(value, list):
            return [replace(part) for part in value]
        return text if isinstance(value, str) else value

    original = json.loads((SCRATCH / sample / "report.json").read_text())
    (SCRATCH / name).mkdir(exist_ok=True)
    (SCRATCH / name / "report.json").write_text(json.dumps(replace(original)))
    return name
