"""Times of day, as tables print them, and the spans between them."""

TIME = r"(?:1[0-2]|0?[1-9]):[0-5]\d [AaPp]\.[Mm]\.?"
CLOCK = r"(?:1[0-2]|0?[1-9]):[0-5]\d ?[AaPp]\.?[Mm]\b\.?|(?:[01]?\d|2[0-3]):[0-5]\d"
"""Also as timetables print them, on a clock of 24 hours."""


def clock(minutes: int) -> str:
    """A time of day, given in minutes after midnight."""
    hour, minute = divmod(minutes % 1440, 60)
    return f"{(hour - 1) % 12 + 1}:{minute:02} {'AP'[hour >= 12]}.M."


def minutes(time: str) -> int:
    """The inverse of `clock`, for any `CLOCK`."""
    hour, rest = time.upper().split(":")
    hours = int(hour) % 12 + 12 * ("P" in rest) if "M" in rest else int(hour)
    return hours * 60 + int(rest[:2])


def is_doubtful(start: str, stop: str) -> bool:
    """Without A.M. or P.M., "10:30 - 11:00" is more likely a range than a span over midnight."""
    return "m" not in (start + stop).lower() and minutes(stop) < minutes(start)


def duration(length: int) -> str:
    hours, rest = divmod(length, 60)
    parts = [f"{hours} hour{'' if hours == 1 else 's'}"] if hours else []
    if rest or not hours:
        parts.append(f"{rest} minute{'' if rest == 1 else 's'}")
    return " and ".join(parts)


def elapsed(start: str, stop: str) -> str:
    """A stop that is earlier in the day is on the next one."""
    return duration((minutes(stop) - minutes(start)) % 1440)
