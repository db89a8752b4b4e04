import io
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from fontTools.subset import Options
from matplotlib.text import Text

from simstudy.report.plots import style

AWKWARD = ["<b>", "a_b%", "$x", "$x$", r"$\nonsense$", "_x", "=1+1"]


@style.theme()
def figure_of(names):
    figure = style.Plot(figsize=(3, 2))
    axes = figure.add_subplot()
    axes.set_xticks(np.arange(len(names)), names)
    figure.legend(handles=style.keys({name: look.line for name, look in style.looks(names).items()}))
    return figure


def test_eight_looks_differ_in_both_marker_and_dashes():
    looks = style.looks("abcdefgh").values()
    assert len({look.marker for look in looks}) == len({look.dashes for look in looks}) == 8


def test_any_two_of_twenty_looks_differ_in_two_ways():
    for a, b in combinations(style.looks(map(str, range(20))).values(), 2):
        ways = [a.colour != b.colour, a.dashes != b.dashes, a.marker != b.marker]
        assert sum(ways) >= 2


def test_names_stay_text_when_the_user_saves_the_figure():
    figure = figure_of(AWKWARD)
    figure.savefig(io.BytesIO())
    assert [text.get_text() for text in figure.legends[0].get_texts()] == AWKWARD
    assert not any(text.get_parse_math() for text in figure.findobj(Text) if text.get_text())


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_the_users_settings_neither_change_nor_matter(kind):
    plain = style.render(figure_of("ab"), kind)
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        before = matplotlib.rcParams.copy()
        assert style.render(figure_of("ab"), kind) == plain
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_a_pdf_embeds_truetype_and_has_no_date():
    pdf = style.files(figure_of("ab"))["pdf"]
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert b"CreationDate" not in pdf


def test_a_plot_shows_itself_in_a_notebook():
    assert figure_of("ab")._repr_png_().startswith(b"\x89PNG")


def test_a_log_scale_that_the_user_sets_has_plain_labels():
    figure = figure_of("ab")
    figure.axes[0].set(yscale="log", ylim=(0.1, 100))
    figure.canvas.draw()
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels(which="both")]
    assert {"0.1", "1", "10", "100"} <= set(labels)
    assert "$" not in "".join(labels)


def test_a_pdf_leaves_the_users_font_tools_alone():
    before = Options().drop_tables
    style.files(figure_of("ab"))
    assert Options().drop_tables == before
