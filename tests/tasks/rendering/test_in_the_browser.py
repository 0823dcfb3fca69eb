"""The page and the card's figure as Chromium lays them out and paints them."""

from symaudit.tasks.rendering import render_figure, render_html

from ...reports import (
    bias,
    classes,
    diagnosis,
    hostile_report,
    portrait,
    report,
    scale,
    task,
    trial,
    whole,
    whole_row,
)

PHONE, DESKTOP = 390, 1280
LONG_NAMES = ["formation_energy_per_atom_after_relaxation", "W" * 70, "polarizability"]
REPORTS = {
    "every part": report(
        dataset={"kind": "periodic"},
        global_=whole(parts=[bias(0.99, part="cell"), bias(0.5, "none", 0.5, part="contents")]),
        local=[scale(1, 0.47, "none", 0.9), scale(2, 0.5, "inconclusive", 0.012), scale(3, 0.99)],
        task=[task(LONG_NAMES[2], 2.5, "informative", 1e-9, whole_row=whole_row(31.0, 1e-9))],
        warnings=[{"code": "head", "message": "Only the first rows were read."}],
        diagnosis=diagnosis(),
        trials=[trial()],
        odd_rows=[{"row": 31_007, "score": 0.9, "turn": [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]}],
        portrait=portrait() | {"odd": portrait()["most"]},
    ),
    "images at both ends of the axis": report(
        group="flip",
        dataset={"kind": "image"},
        global_=whole(0.74, ceiling=0.75, per_class=classes(handkerchief=0.02, b=0.75)),
        local=[
            scale(size, m, low=0.0, high=1.0, scale_unit="pixels")
            for size, m in ((2, 0.75), (4, 0.44), (8, 0.5), (16, 0.7))
        ],
        task=[task(str(power), 10.0**power) for power in (-2, 0, 2, 5, 7)],
        portrait=portrait("means"),
    ),
    "long names": report(
        settings={"by": "laboratory"},
        global_=whole(
            per_class=classes(**{f"{LONG_NAMES[n % 3]}_{n}": n / 50 for n in range(1, 50)}),
            by=[bias(0.6, value=name) for name in LONG_NAMES],
        ),
        task=[task(name, kind="categorical", metric="cross_entropy") for name in LONG_NAMES],
        trials=[trial(LONG_NAMES[0], 2e8)],
    ),
    "atom order": report(
        group="permutation", local=[], portrait=portrait("profiles", "same-element")
    ),
    "hostile": hostile_report(),
}

LAYOUT_FAULTS = r"""() => {
  const faults = [], root = document.documentElement;
  const shown = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter(e => e.checkVisibility());
  const box = e => e.getBoundingClientRect();
  // The boxes of two lines of text share a little of their padding.
  const meet = (a, b, gap = 0) => a.left < b.right + gap && b.left < a.right + gap
    && a.top + 1 < b.bottom && b.top + 1 < a.bottom;

  for (const e of [root, ...shown(".scrolls")])
    if (e.scrollWidth > e.clientWidth) faults.push(`scrolls sideways: ${e.className || "page"}`);

  for (const chart of shown("svg")) {
    const texts = shown("text", chart), edge = box(chart);
    const marks = shown("circle:not([fill=none]), line[stroke-linecap]", chart);
    texts.forEach((text, n) => {
      const own = box(text), words = text.textContent;
      if (own.left < edge.left - 1 || own.right > edge.right + 1) faults.push(`cut off: ${words}`);
      if (marks.some(mark => meet(own, box(mark), 1))) faults.push(`under a point: ${words}`);
      for (const other of texts.slice(n + 1))
        if (meet(own, box(other))) faults.push(`overlap: ${words} and ${other.textContent}`);
    });
  }

  for (const row of shown("tr"))
    for (const cell of [...row.cells].slice(1)) {
      const [before, own] = [cell.previousElementSibling, cell].map(e => {
        const range = new Range();
        range.selectNodeContents(e);
        return range.getBoundingClientRect();
      });
      if (meet(before, own, 12)) faults.push(`run together: ${row.innerText}`);
    }

  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; node = walker.nextNode(); ) {
    // A word of up to 20 letters fits on a phone, and so does a flag of the command.
    const words = node.parentElement.closest("pre") ? /--[a-z-]+/g
      : /(?<=^|\s)[a-z]{2,20}(?![a-z])/gi;
    for (const word of node.data.matchAll(words)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (range.getClientRects().length > 1) faults.push(`broken: ${word[0]}`);
    }
  }
  return faults;
}"""

# The contrast of each text with what lies behind it, as WCAG 2 defines it.
CONTRASTS = """() => {
  const luminance = colour => {
    const full = colour.startsWith("color(") ? 1 : 255;
    const [r, g, b] = colour.match(/[\\d.]+/g).map(part => part / full)
      .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = e => {
    if (e.tagName == "svg") return getComputedStyle(e.querySelector("rect")).fill;
    const colour = getComputedStyle(e).backgroundColor;
    return colour == "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *")].filter(e => e.checkVisibility()
    && [...e.childNodes].some(node => node.nodeType == Node.TEXT_NODE && node.data.trim()));
  return texts.map(e => {
    const style = getComputedStyle(e);
    const ink = luminance(e.tagName == "text" ? style.fill : style.color);
    const paper = luminance(behind(e));
    const contrast = (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05);
    return [e.textContent, contrast, paper < 0.1, e.matches(".atom")];
  });
}"""

# Each colour that a drawing or a verdict names: its own value, and the page's if that sets one.
NAMED_COLOURS = """() => {
  const named = document.body.innerHTML.matchAll(/var\\((--[\\w-]+), (#\\w+)\\)/g);
  const style = getComputedStyle(document.documentElement);
  return [...named].map(([, name, onWhite]) => [name, onWhite, style.getPropertyValue(name)]);
}"""


def layout_faults(page):
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 800})
        yield from (f"at {width} px, {fault}" for fault in page.evaluate(LAYOUT_FAULTS))


def colour_faults(page):
    for scheme, is_dark in (("dark", True), ("light", False)):
        page.emulate_media(color_scheme=scheme)
        for text, contrast, is_on_dark, is_atom in page.evaluate(CONTRASTS):
            if contrast < 4.5:
                yield f"in {scheme} mode, a contrast of {contrast:.1f}: {text}"
            if is_on_dark != is_dark and not is_atom:
                yield f"in {scheme} mode, on the other mode's background: {text}"
        for variable, on_white, of_page in page.evaluate(NAMED_COLOURS):
            if (of_page in ("", on_white)) == is_dark:
                yield f"in {scheme} mode, {variable} is {of_page or on_white}"


# One test, since a browser takes longer to start than a page to measure.
def test_pages_and_figures_read_well_on_a_phone_and_in_the_dark(page):
    faults = {}
    for name, audit in REPORTS.items():
        page.set_content(render_html(audit))
        faults[name] = list(layout_faults(page))
        if name in ("every part", "atom order"):
            faults[name] += colour_faults(page)
    page.set_content("".join(render_figure(audit).decode() for audit in REPORTS.values()))
    faults["figures"] = page.evaluate(LAYOUT_FAULTS)
    assert {name: found for name, found in faults.items() if found} == {}
