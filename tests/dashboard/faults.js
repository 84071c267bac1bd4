// What cannot be read: text that its box or the window cuts, and plots too small to use.
() => {
  const faults = [];
  const texts = document.createTreeWalker(document.querySelector(".bandit"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode, range = document.createRange();
    const hidden = !text.parentElement.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    if (!text.data.trim() || hidden || text.parentElement.closest("select, .tip")) continue;
    range.selectNode(text);
    const { left, right, bottom } = range.getBoundingClientRect();
    let scrolls = false;
    for (let box = text.parentElement; box !== document.body; box = box.parentElement) {
      const { overflowY } = getComputedStyle(box), edge = box.getBoundingClientRect();
      scrolls ||= overflowY === "auto";
      if (overflowY === "visible" && !box.matches(".card, header, .bandit")) continue;
      if (left < edge.left - 1 || right > edge.right + 1 || (!scrolls && bottom > edge.bottom + 1)) faults.push(text.data);
      if (box.matches(".bandit")) break;
    }
  }
  for (const chart of document.querySelectorAll(".chart")) {
    if (chart.clientWidth < 170 || chart.clientHeight < 120) faults.push(`small: ${chart.ariaLabel}`);
  }
  return faults;
}
