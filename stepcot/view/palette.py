"""Colours. On a card they mark the kind of a step, never its quality."""

KIND_COLOURS = {
    "perception": "#3498db",
    "localization": "#2ecc71",
    "comparison": "#e74c3c",
    "counting": "#f39c12",
    "verification": "#9b59b6",
    "calculation": "#d6479e",
    "inference": "#a1785c",
    "answer": "#27ae60",
}
SERIES_COLOURS = tuple(
    KIND_COLOURS[kind]
    for kind in (
        *("perception", "counting", "answer", "verification"),
        *("comparison", "inference", "calculation", "localization"),
    )
)
INK, MUTED = "#2c3e50", "#555e68"  # For images, whose page is white.
WHISKER_INK = "#111111"  # Also for images, where it stands on a solid bar.
FAINT = "rgba(125, 135, 148, 0.25)"
NEUTRAL = "#747e8b"  # Has a contrast of 3:1 on a light page, on a dark one, and on a bar in either.
BAR_OPACITY = 0.18
TOOL = "#0b57d0"  # A tool's boxes.
FALSE = "#c81e1e"  # A contradicted step, and nothing else.
