"""Whether a conversation of 2,000 events is as smooth in the browser as one of 200."""

import tempfile
from pathlib import Path
from statistics import median

from tests.benchmarks.targets import measure_with, verdict
from tests.support.browser import chromium, signed_in, why_no_chromium
from tests.ui.sites import OPEN, long_session, site_with

ROUNDS, FRAMES = 3, 45
# Each is done once a frame. The figure is the processor time of the page's main thread a frame.
STEPS = {
    "Scrolling": ("scrollBy(0, 120)", 1.5),
    "Stepping through events": (
        "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'j', bubbles: true}))",
        2,
    ),
    "Typing a search": (
        "const box = document.querySelector('[type=search]');"
        "box.value = 'reply 12'.slice(0, n % 9); box.dispatchEvent(new Event('input'))",
        4,
    ),
}
_FRAMES = f"""async () => {{
  scrollTo(0, 0);
  for (let n = 0; n < {FRAMES}; n++) {{
    STEP;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  }}
}}"""


def frame_times(browser, events):
    with tempfile.TemporaryDirectory() as folder:
        site = site_with(Path(folder), long_session(events // 4))
        times = {name: [] for name in STEPS}
        with signed_in(browser, site.app) as tab:
            for _ in range(ROUNDS):
                page = tab.open(f"{OPEN}&eventId=e00000", "reader")
                assert page.locator(".event").count() == events
                for name, (step, _) in STEPS.items():
                    times[name].append(busy_ms(page, _FRAMES.replace("STEP", step)) / FRAMES)
    return {name: median(found) for name, found in times.items()}


def busy_ms(page, script):
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate(script)
    metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
    tools.detach()
    return metrics["TaskDuration"] * 1000


def main():
    if reason := why_no_chromium():
        print(f"Skipped: {reason}")
        return
    with chromium() as browser:
        short, long = frame_times(browser, 200), frame_times(browser, 2000)
    for name, (_, target) in STEPS.items():
        ratio = long[name] / short[name]
        print(
            f"{name}, 2,000 events against 200: {long[name]:.1f} ms / {short[name]:.1f} ms a frame"
            f" = {ratio:.2f}; target at most {target}: {verdict(ratio <= target)}"
        )


if __name__ == "__main__":
    measure_with(main)
