"""Make the README's pictures from simulated data: python docs/pictures.py"""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from stepprobe_stream import ForecastTracker, GroupBy, TraceTracker
from stepprobe_stream.cli import simulation
from stepprobe_stream.views import plots
from stepprobe_stream.views.history import History
from stepprobe_stream.views.live.frame import Progress, frame
from stepprobe_stream.views.live.lines import UNICODE, Space

IMAGES = Path(__file__).parent / "images"
FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BORDER = 12, 24, 20, 18
INKS = {"cyan": "#56b6c2", "yellow": "#e5c07b", "red": "#e06c75"}
PAPER, INK, FAINT_INK = "#16181d", "#e6e6e6", "#7f848e"


def simulated_duels():
    duels, history = ForecastTracker(), History()
    for duel in simulation.duels(6000, asks_hardest=True, seed=1):
        duels.update(duel.chose_a, duel.p_a, random_check=duel.random_check)
        if duels.n % 50 == 0:
            history.add(duels.report())
    return duels.report(), history


def simulated_traces():
    groups = GroupBy(TraceTracker(), by="quantization")
    for seed, (name, slip) in enumerate({"fp16": 0.04, "int8": 0.07, "int4": 0.15}.items()):
        for trace in simulation.traces(500, slip=slip, cascade=0.7, seed=seed):
            groups[name].update(trace)
    return groups.report()


def live_picture(report, history):
    """The frame that an 80 by 24 terminal shows, cell by cell."""
    lines = frame(report, history, Progress(report.n, None, 0.6), Space(79, 21, UNICODE))
    size = (79 * CELL_WIDTH + 2 * BORDER, len(lines) * CELL_HEIGHT + 2 * BORDER)
    picture = Image.new("RGB", size, PAPER)
    pen = ImageDraw.Draw(picture)
    plain, bold = (
        ImageFont.truetype(FONTS / f"DejaVuSansMono{cut}.ttf", FONT_SIZE) for cut in ("", "-Bold")
    )
    for row, line in enumerate(lines):
        cells = [(character, part.style) for part in line for character in part.text]
        for column, (character, style) in enumerate(cells):
            place = (BORDER + column * CELL_WIDTH, BORDER + row * CELL_HEIGHT)
            pen.text(place, character, ink(style), bold if style and style.bold else plain)
    return picture


def ink(style):
    if style and style.color:
        return INKS[style.color.name]
    return FAINT_INK if style and style.dim else INK


def plots_figure(duels, history, traces):
    figure = Figure((13, 4.3), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    plots.plot_reliability(duels, ax=left).set_title("Simulated duels")
    plots.plot_history(history, ax=middle).set_title("The same duels, as they arrive")
    plots.plot_survival(traces, ax=right).set_title("Simulated reasoning traces")
    return figure


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    duels, history = simulated_duels()
    live_picture(duels, history).save(IMAGES / "live.png", optimize=True)
    plots_figure(duels, history, simulated_traces()).savefig(IMAGES / "plots.png", dpi=110)
