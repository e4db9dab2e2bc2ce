"""Several images as one sheet, so that any model and any tool can take them."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from stepcot.core.known import Box, Known, known_of, told

_SIDE = 1600  # The most for each image, in pixels.


def join_images(images: Sequence[Image.Image]) -> Image.Image:
    """Each has its number above it. They lie in the grid that is nearest to a square."""
    zooms = [min(1.0, _SIDE / max(image.size)) for image in images]
    sizes = [
        (max(1, round(image.width * zoom)), max(1, round(image.height * zoom)))
        for image, zoom in zip(images, zooms, strict=True)
    ]
    gap = max(28, max(map(max, sizes)) // 28)
    width, height = (max(size[side] for size in sizes) + 2 * gap for side in (0, 1))
    across = min((1, 2, len(images)), key=lambda n: max(n * width, -(-len(images) // n) * height))
    sheet = Image.new("RGB", (across * width, -(-len(images) // across) * height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(0.7 * gap)
    parts: list[Box] = []
    text: list[tuple[str, Box]] = []
    for number, (image, size, zoom) in enumerate(zip(images, sizes, zooms, strict=True)):
        x, y = number % across * width + gap, number // across * height + round(1.5 * gap)
        sheet.paste(image.resize(size, Image.Resampling.LANCZOS), (x, y))
        pen.text((x, y - 1.1 * gap), f"Image {number + 1}", "black", font)
        parts.append((x, y, x + size[0], y + size[1]))
        text += [
            (words, (x + zoom * a, y + zoom * b, x + zoom * c, y + zoom * d))
            for words, (a, b, c, d) in known_of(image).text
        ]
    return told(sheet, Known(tuple(text), tuple(parts)))
