"""Write review.svg: the review of the sample course, as Textual exports it. Run it with `python docs/screenshot.py`."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from teamlens import Course
from teamlens.sample import write_sample
from teamlens.tui.app import ReviewApp


async def screenshot(course: Course) -> str:
    app = ReviewApp(course, "instructor")
    async with app.run_test(size=(130, 40)) as pilot:
        await pilot.pause()
        svg = app.export_screenshot(title="teamlens review")
    # The export would fetch its font from the web.
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    return svg.replace("Fira Code, monospace", "Menlo, DejaVu Sans Mono, Consolas, monospace")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_sample(Path(folder, "sample"))
        with Course(Path(folder, "sample"), level="needed") as sample:
            sample.run()
            Path(__file__).with_name("review.svg").write_text(asyncio.run(screenshot(sample)), encoding="utf-8")
