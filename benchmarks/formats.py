"""Each file format beside DuckDB, at the usual size and at ten times that."""

import inputs
from measuring import OURS, PEERS, command, duration, heading, medians, peak_megabytes, row

USUAL = {
    "jsonl": 2_000_000,
    "jsonl.gz": 2_000_000,
    "csv": 2_000_000,
    "parquet": 2_000_000,
    "json": 200_000,
}


def main():
    heading("Files", "Format", "Rows", "Ours", "DuckDB", "Ratio", "Our memory", "DuckDB's")
    for format, usual in USUAL.items():
        for count in (usual, 10 * usual):
            data = inputs.converted(count, format)
            lines = f"{OURS} forecasts {data}", f"{PEERS} duckdb {format} {data}"
            ours, theirs = medians(*map(command, lines))
            peaks = [f"{peak_megabytes(line):.0f} MB" for line in lines]
            row(
                format,
                f"{count:,}",
                duration(ours),
                duration(theirs),
                f"{theirs / ours:.2f}x",
                *peaks,
            )


if __name__ == "__main__":
    main()
