"""Rows as Markdown, with missed targets and losses marked."""

import re

from . import AREAS
from .harness import OURS, duration

#: How the names of other libraries begin. The other contenders are bare C calls, or ours again.
PEERS = ("CuPy", "PyTorch", "torch.", "jax.", "Triton", "cuda.core", "SciPy")
COLUMNS = ("Work", OURS, "Beside it", "Our time over theirs, and targets")
BLOCK = re.compile(r"(<!-- benchmarks: (\w+) -->\n)(?:(?!<!-- benchmarks:).)*?(<!-- end -->)", re.S)


def against_best(row):
    """The fastest peer and our time over its time, or None if the row has no peer."""
    times = row.get("times", {})
    best = min((name for name in times if name.startswith(PEERS)), key=times.get, default=None)
    return best and (best, times[OURS] / times[best])


def loses(ratio):
    return round(ratio, 2) > 1


def verdicts(row):
    """Each ratio's or target's text, and whether it is met: None where a ratio is only shown.

    The fastest peer comes first.
    """
    times, (best, _) = row.get("times"), against_best(row) or (None, None)
    targets = [(target["against"], target["limit"]) for target in row.get("targets", ())]
    if best and best not in dict(targets):
        targets.append((best, None))
    for name, limit in sorted(targets, key=lambda target: target[0] != best):
        ratio = times[OURS] / times[name]
        # A narrow miss must not read as the target itself.
        digits = 3 if limit is not None and ratio > limit >= round(ratio, 2) else 2
        text = f"{ratio:.{digits}f} of {name}" + ": **slower**" * (name == best and loses(ratio))
        yield (text, None) if limit is None else (f"{text}, target {limit:.3g}", ratio <= limit)
    if "within" in row:
        yield f"target {duration(row['within'])}", times[OURS] <= row["within"]
    if "met" in row:
        yield row["text"], row["met"]


def figure(row, seconds):
    for key, scale, unit in ("nbytes", 1e9, "GB/s"), ("flops", 1e12, "TFLOP/s"):
        if key in row:
            rate = row[key] / seconds / scale
            return f"{rate:,.0f} {unit}" if rate >= 100 else f"{rate:.3g} {unit}"
    return duration(seconds)


def cells(row):
    times = row["times"]
    others = [f"{name} {figure(row, seconds)}" for name, seconds in times.items() if name != OURS]
    targets = [text + ": **missed**" * (met is False) for text, met in verdicts(row)]
    return [row["work"], figure(row, times[OURS]), ", ".join(others), "; ".join(targets)]


def line(row):
    if "text" not in row:
        return " | ".join(cells(row))
    return f"{row['work']}: {row['text']}" + ": **missed**" * (row.get("met") is False)


def table(rows):
    body = [cells(row) for row in rows]
    used = [index for index, column in enumerate(zip(*body, strict=True)) if any(column)]
    lines = [COLUMNS, ["---"] * len(COLUMNS), *body]
    escaped = ([each[index].replace("|", r"\|") for index in used] for each in lines)
    return "\n".join(f"| {' | '.join(each)} |" for each in escaped)


def area_block(rows):
    timed = [row for row in rows if "times" in row]
    notes = "\n".join(f"- {line(row)}" for row in rows if "text" in row)
    return "\n\n".join(part for part in (timed and table(timed), notes) if part)


def origins(rows):
    """A line for each machine. All but the one with the most rows say what was measured there."""
    machines = {}
    for row in rows:
        key = row["machine"].get("GPU"), row["machine"]["CPU"]
        machines.setdefault(key, []).append(row)
    for place, own in enumerate(sorted(machines.values(), key=len, reverse=True)):
        facts = {}
        for row in sorted(own, key=lambda row: row["date"]):
            facts |= row["machine"]
        hardware = [facts.pop(key) for key in ("GPU", "CPU") if key in facts]
        software = ", ".join(f"{name} {version}" for name, version in facts.items())
        date = max(row["date"] for row in own)[:10]
        text = f"Measured on {date}: {'; '.join([*hardware, software])}."
        if place:
            text += f" Only for {', '.join(dict.fromkeys(row['group'] for row in own))}."
        yield text


def standings(rows):
    """In how many rows we are ahead of the best peer, level with it, and slower."""
    ratios = [best[1] for row in rows if (best := against_best(row))]
    slower, ahead = sum(map(loses, ratios)), sum(round(ratio, 2) < 1 for ratio in ratios)
    return ahead, len(ratios) - ahead - slower, slower


def summary(rows, groups):
    ahead, level, slower = standings(rows)
    targets = [met for row in rows for _, met in verdicts(row) if met is not None]
    counts = (
        f"Rows with a peer: {ahead + level + slower}. {OURS} is ahead of the best peer in {ahead}, "
        f"level in {level} and **slower** in {slower}. "
        f"Targets met: {sum(targets)} of {len(targets)}."
    )
    troubles = "\n".join(
        f"- `{name}`: {outcome['status']}"
        for name, outcome in groups.items()
        if outcome["status"] != "done"
    )
    return "\n\n".join(part for part in (*origins(rows), counts, troubles) if part)


def blocks(rows, groups):
    """The Markdown for "summary" and for each area."""
    areas = {}
    for row in rows:
        areas.setdefault(row["area"], []).append(row)
    return {"summary": summary(rows, groups)} | {a: area_block(own) for a, own in areas.items()}


def document(rows, groups):
    parts = blocks(rows, groups)
    sections = [f"# Benchmarks\n\n{parts.pop('summary')}"]
    sections += [f"## {AREAS.get(area, area)}\n\n{text}" for area, text in parts.items()]
    return "\n\n".join(sections) + "\n"


def fill(page, parts):
    """Puts each part between `<!-- benchmarks: NAME -->` and `<!-- end -->`.

    Returns the page, and the names of the parts that it has no markers for.
    """

    def replace(match):
        start, name, end = match.groups()
        return f"{start}\n{parts[name]}\n\n{end}" if name in parts else match[0]

    placed = {match[2] for match in BLOCK.finditer(page)}
    return BLOCK.sub(replace, page), [name for name in parts if name not in placed]
