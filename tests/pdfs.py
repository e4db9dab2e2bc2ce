"""Small PDFs, written by matplotlib."""

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

PRICES = [("Item", "Price"), ("Soup", "6.50"), ("Illy IlI", "10.01"), ("Bread", "2.25")]


def write_pdf(file, *pages, hidden=""):
    """Each page is the rows of a table. `hidden` is written in white on white."""
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(file) as pdf:
        for rows in pages:
            figure = Figure((5, 7))
            for place, row in enumerate(rows):
                for left, text in zip((0.15, 0.6), row, strict=True):
                    figure.text(left, 0.85 - 0.05 * place, text)
            figure.text(0.15, 0.3, hidden, color="white")
            pdf.savefig(figure)
    return file
