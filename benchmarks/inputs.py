"""Simulated input files. Each run draws a new seed unless SEED is set, so none can be tuned to."""

import gzip
import json
import math
import os
import random
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

SEED = int(os.environ.get("SEED", random.randrange(10**6)))
_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(os.environ.get("INPUTS", _scratch.name))
TEXT = "so the total is then we add 12 7 48 x = + which gives check again therefore"
WORDS = TEXT.split()

VARIANTS = {
    "clean": lambda r, rng: r,
    "renamed": lambda r, rng: {"prob": r.pop("p_a"), "won": r.pop("chose_a"), **r},
    "nested": lambda r, rng: {"model": {"p": r.pop("p_a")}, **r},
    "integers": lambda r, rng: {**r, "chose_a": int(r["chose_a"])},
    "text": lambda r, rng: {**r, "p_a": str(r["p_a"]), "chose_a": str(r["chose_a"])},
    "groups": lambda r, rng: {**r, "user": f"user-{rng.randrange(1000)}"},
    "infinity": lambda r, rng: {**r, "logprob": -math.inf},
    "timed": lambda r, rng: {
        **r,
        "at": f"2026-01-01T10:{rng.randrange(60):02}:{rng.randrange(60):02}Z",
    },
    "weighted": lambda r, rng: {**r, "w": rng.random()},
    "labelled": lambda r, rng: {**r, "chose_a": "left" if r["chose_a"] else "right"},
    "paired": lambda r, rng: {**r, "p_b": rng.random()},
}


def _made(name, write):
    path = FOLDER / name
    if not path.exists():
        write(path, random.Random(SEED))
    return path


def _lines(name, draw, count):
    def write(path, rng):
        with open(path, "w") as file:
            file.writelines(draw(rng, number) + "\n" for number in range(count))

    return _made(f"{name}-{count}.jsonl", write)


def _forecast(rng):
    p = 1 / (1 + math.exp(rng.gauss(0, 1.2)))
    tags = {
        "random_check": rng.random() < 0.1,
        "provenance": "duel" if rng.random() < 0.8 else "edit",
    }
    return {"p_a": p, "chose_a": rng.random() < p, **tags}


def forecasts(count, variant="clean"):
    def draw(rng, _):
        if variant == "bad" and rng.random() < 0.01:
            return '{"p_a": 0.5, "chose'
        return json.dumps(VARIANTS.get(variant, VARIANTS["clean"])(_forecast(rng), rng))

    return _lines(variant, draw, count)


def traces(count):
    def draw(rng, _):
        steps, has_failed = [], False
        for index in range(rng.randint(4, 20)):
            is_right = rng.random() > (0.6 if has_failed else 0.05)
            has_failed |= not is_right
            text = " ".join(rng.choices(WORDS, k=rng.randint(15, 42)))
            kind = None if is_right else rng.choice(["logical", "execution"])
            steps.append({"index": index, "text": text, "is_correct": is_right, "error_type": kind})
        tags = {"model": "simulated", "quantization": rng.choice(["fp16", "q4"])}
        text = "\n".join(step["text"] for step in steps)
        return json.dumps(
            {**tags, "is_correct_final": not has_failed, "raw_output": text, "steps": steps}
        )

    return _lines("traces", draw, count)


def choices(count):
    def draw(rng, _):
        odds = [rng.random() for _ in range(4)]
        ps = [each / sum(odds) for each in odds]
        return json.dumps({"label": rng.choices(range(4), ps)[0], "probabilities": ps})

    return _lines("choices", draw, count)


def two_runs(problems):
    def draw(rng, number):
        side, problem = divmod(number, problems)
        tags = {"problem_id": f"gsm8k-{problem}", "quantization": ("fp16", "q4")[side]}
        return json.dumps({**tags, "is_correct_final": rng.random() < 0.7})

    return _lines("runs", draw, 2 * problems)


def step_events(count):
    def draw(rng, number):
        key, index = divmod(number, 10)
        if index == 9:
            return json.dumps({"event": "finish", "id": key, "is_correct_final": True})
        label = {"is_correct": rng.random() < 0.9, "p": rng.random()}
        return json.dumps({"event": "step", "id": key, "index": index, **label})

    return _lines("steps", draw, count)


def duel_events(count):
    def draw(rng, number):
        if number % 2:
            return json.dumps(
                {"event": "outcome", "id": number // 2, "chose_a": rng.random() < 0.5}
            )
        return json.dumps({"event": "forecast", "id": number // 2, "p_a": rng.random()})

    return _lines("duels", draw, count)


@cache
def converted(count, format):
    source = forecasts(count)

    def write(path, _):
        if format == "jsonl.gz":
            with open(source, "rb") as plain, gzip.open(path, "wb", compresslevel=3) as packed:
                shutil.copyfileobj(plain, packed)
        elif format == "json":
            path.write_bytes(b"[" + source.read_bytes().strip().replace(b"\n", b",\n") + b"]")
        elif format == "csv":
            plain = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(pyarrow.json.read_json(source), path, plain)
        else:
            pyarrow.parquet.write_table(pyarrow.json.read_json(source), path)

    return source if format == "jsonl" else _made(f"clean-{count}.{format}", write)
